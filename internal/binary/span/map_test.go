package span

import (
	"math/rand/v2"
	"testing"
)

func TestMapAndItsClonesAgreeWithPageTables(t *testing.T) {
	const pages = 64
	type process struct {
		Map[int]
		truth [pages]int
	}
	random, processes := rand.New(rand.NewPCG(1, 2)), []*process{{}}
	for value := 1; value < 600; value++ {
		p := processes[random.IntN(len(processes))]
		if value%20 == 0 {
			processes = append(processes, &process{p.Clone(), p.truth})
		}
		start := random.Uint64N(pages)
		r := Range{start, min(start+random.Uint64N(12), pages)}
		p.Set(r, value, func(old int, _ Range) int { return old })
		for page := r.Start; page < r.End; page++ {
			p.truth[page] = value
		}
		for _, p := range processes {
			var listed [pages]int
			for found, value := range p.Overlapping(r) {
				for page := found.Start; page < found.End; page++ {
					listed[page] = value
				}
			}
			for page, want := range p.truth {
				_, got, _ := p.At(uint64(page))
				if got != want || uint64(page)-r.Start < r.Size() && listed[page] != want {
					t.Fatalf("step %d, page %d: got %d and listed %d, want %d", value, page, got, listed[page], want)
				}
			}
		}
	}
}
