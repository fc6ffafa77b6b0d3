package counting

import (
	"iter"
	"math"

	"github.com/proflens/proflens/profile"
)

// Traces are samples with their branches in order. Calling contexts need those, and
// can be worked out only once the binary is known. A is the type of an address.
type Traces[A any] struct {
	// Edges holds each distinct branch. An address of a call chain is an edge to itself.
	Edges [][2]A
	// ChainAtOldest is set where the branches follow the sampled address, as the software
	// sampler's do. Hardware's lead up to it.
	ChainAtOldest bool
	// samples has, for each, its period as a float32, the lengths of its chain and its branches, and then those.
	samples [][]uint32
	// A sample weighs scale × its period ÷ meanPeriod, or just scale without the latter.
	meanPeriod, scale float64
}

// All yields each sample's chain (the sampled address, then its callers) and its
// branches (the oldest first), as indexes of Edges. A sample comes as often as it weighs.
func (t *Traces[A]) All() iter.Seq2[[]uint32, []uint32] {
	return func(yield func(chain, branches []uint32) bool) {
		n := 0
		for _, words := range t.samples {
			for ; len(words) > 0; n++ {
				split, end, weight := 3+words[1], 3+words[1]+words[2], t.scale
				if t.meanPeriod != 0 {
					weight *= float64(math.Float32frombits(words[0])) / t.meanPeriod
				}
				for range repeats(weight, n) {
					if !yield(words[3:split], words[split:end]) {
						return
					}
				}
				words = words[end:]
			}
		}
	}
}

func mapTraces[A, B any](t Traces[A], translate func(A) B) Traces[B] {
	edges := make([][2]B, len(t.Edges))
	for i, edge := range t.Edges {
		edges[i] = [2]B{translate(edge[0]), translate(edge[1])}
	}
	return Traces[B]{edges, t.ChainAtOldest, t.samples, t.meanPeriod, t.scale}
}

// A traceLog gathers Traces. Its addresses have a slot in place of a file.
type traceLog struct {
	Traces[FileOffset]
	index map[[2]FileOffset]uint32
}

// chunkSize is how many words of samples are allocated at once, so that none is copied.
const chunkSize = 1 << 18

func (c *Counter) keepTrace(log *traceLog, stack *profile.BranchStack, branches []profile.Branch) {
	// What is older than a gap does not lead to what is newer.
	for i := range branches {
		if isZero(&branches[i]) {
			branches = branches[:i]
			break
		}
	}
	if len(branches) == 0 {
		return
	}
	if log.index == nil {
		log.index = map[[2]FileOffset]uint32{}
	}
	if last := len(log.samples) - 1; last < 0 || len(log.samples[last])+4+len(stack.Callers)+len(branches) > chunkSize {
		log.samples = append(log.samples, make([]uint32, 0, chunkSize))
	}
	words := append(log.samples[len(log.samples)-1], math.Float32bits(float32(stack.Period)),
		uint32(1+len(stack.Callers)), uint32(len(branches)))
	var current *profile.Mapping
	var shift uint64
	var slot uint32
	offset := func(address profile.Address) FileOffset {
		if address.Mapping != current || current == nil {
			current, shift, slot = c.enter(address)
		}
		return FileOffset{slot, address.Virtual + shift}
	}
	add := func(from, to profile.Address) {
		edge := [2]FileOffset{offset(from), offset(to)}
		n, known := log.index[edge]
		if !known {
			n = uint32(len(log.Edges))
			log.index[edge], log.Edges = n, append(log.Edges, edge)
		}
		words = append(words, n)
	}
	add(stack.IP, stack.IP)
	for _, caller := range stack.Callers {
		add(caller, caller)
	}
	for i := len(branches) - 1; i >= 0; i-- {
		add(branches[i].From, branches[i].To)
	}
	log.samples[len(log.samples)-1] = words
}
