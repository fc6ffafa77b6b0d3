package compare

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/proflens/proflens/profile"
)

const period = 250_000

// A builder makes a symbolized profile from short descriptions.
type builder struct {
	*profile.Profile
	locations map[string]int32
}

func newBuilder() builder {
	return builder{&profile.Profile{Events: []profile.Event{{Name: "cpu-clock", Unit: "nanoseconds"}}}, map[string]int32{}}
}

// location reads "inner<outer@unit!dso". The name "?" is unknown.
func (b builder) location(text string) int32 {
	if n, ok := b.locations[text]; ok {
		return n
	}
	rest, dso, _ := strings.Cut(text, "!")
	rest, unit, _ := strings.Cut(rest, "@")
	if dso == "" {
		dso = "prog"
	}
	l := profile.Location{Mapping: &profile.Mapping{Path: "/bin/" + dso}}
	if rest != "?" {
		for name := range strings.SplitSeq(rest, "<") {
			l.Frames = append(l.Frames, profile.Frame{Function: name, File: "/src/" + name + ".c", Line: 7, Unit: unit})
		}
		l.Symbol, l.Confidence = &profile.Symbol{Name: l.Frames[len(l.Frames)-1].Function, Unit: unit}, profile.Exact
	}
	b.locations[text] = int32(len(b.Locations))
	b.Locations = append(b.Locations, l)
	return b.locations[text]
}

func (b builder) add(stack string, count int64, block int) {
	sample := profile.Sample{Count: count, Value: count * period, Block: block, Task: &profile.Task{PID: 1, Comm: "prog"}}
	for text := range strings.SplitSeq(stack, ";") {
		sample.Stack = append(sample.Stack, b.location(text))
	}
	b.Samples = append(b.Samples, sample)
}

// build takes stacks, leaf first and joined by ";", each followed by its count.
func build(pairs ...any) *profile.Profile {
	b := newBuilder()
	for pair := range slices.Chunk(pairs, 2) {
		b.add(pair[0].(string), int64(pair[1].(int)), 0)
	}
	return b.Profile
}

func side(runs ...*profile.Profile) Side { return Side{Name: "side", Runs: runs} }

// zipf is the time in each of n functions, summing to 1.
func zipf(n int) []float64 {
	times := make([]float64, n)
	for i := range times {
		times[i] = 1 / float64(i+1)
	}
	sum := mean(times) * float64(n)
	for i := range times {
		times[i] /= sum
	}
	return times
}

// simulate records a program whose functions take the given times, at samples
// for each unit of time. The machine's speed varies by a fifth from run to
// run, each function's by a twentieth, and both vary again between blocks.
func simulate(random *rand.Rand, times []float64, samples float64) *profile.Profile {
	const blocks = 40
	b := newBuilder()
	speed := math.Exp(0.2 * random.NormFloat64())
	for i, time := range times {
		name := fmt.Sprintf("f%d", i)
		perBlock := time * samples * speed * math.Exp(0.05*random.NormFloat64()) / blocks
		for block := range blocks {
			var count int64
			for left := perBlock*math.Exp(0.2*random.NormFloat64()) - random.ExpFloat64(); left > 0; left -= random.ExpFloat64() {
				count++
			}
			if count > 0 {
				b.add(name, count, block)
			}
		}
	}
	return b.Profile
}

func simulateSide(random *rand.Rand, runs int, times []float64, samples float64) Side {
	s := side()
	for range runs {
		s.Runs = append(s.Runs, simulate(random, times, samples))
	}
	return s
}

func mustDiff(t *testing.T, base, test Side, opts Options) *DiffResult {
	t.Helper()
	result, err := Diff(base, test, opts)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %g, want %g", what, got, want)
	}
}
