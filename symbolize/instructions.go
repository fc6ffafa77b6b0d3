package symbolize

import (
	"cmp"
	"debug/elf"
	"fmt"
	"slices"

	"github.com/proflens/proflens/internal/binary/module"
	"github.com/proflens/proflens/profile"
)

const (
	// spotChecks is how many of a module's hottest functions are decoded. The
	// rest are too, if one of those fails or the module is only inferred.
	spotChecks = 16
	// convincing is how many addresses must all be instructions to clear a
	// function on a page where another has failed.
	convincing = 8
	pageSize   = 4096
)

// A sampledFunction is the samples that one function has in one mapping.
type sampledFunction struct {
	mapping *profile.Mapping
	symbol  *profile.Symbol
	// sites ascend by address.
	sites  []site
	weight float64
}

func (v *sampledFunction) distinctAddresses() []uint64 {
	addresses := make([]uint64, len(v.sites))
	for i, site := range v.sites {
		addresses[i] = site.address
	}
	return slices.Compact(addresses)
}

// checkInstructions withdraws the names of functions whose samples do not fall
// on their instructions. The kernel reports neither munmap nor mremap, so this
// is the only sign that other code had taken a mapping's place.
func (r *resolution) checkInstructions(m *module.Module, sites []site) {
	// pprof's writers move addresses into the instruction before.
	if m.File == nil || m.File.Machine != elf.EM_X86_64 || r.profile.Has(profile.InexactAddresses) {
		return
	}
	functions := r.sampledFunctions(sites)
	type page struct {
		mapping *profile.Mapping
		number  uint64
	}
	foreign := map[page]bool{}
	failed := make([]bool, len(functions))
	for i, v := range functions {
		if i >= spotChecks && len(foreign) == 0 && r.profile.Locations[v.sites[0].location].Confidence == profile.Exact {
			continue
		}
		// Other code misses about two starts in three. Data among the
		// instructions misleads the decoder only for a few.
		addresses := v.distinctAddresses()
		failed[i] = 3*len(m.Misaligned(v.symbol, addresses)) >= len(addresses)
		if failed[i] {
			for _, address := range addresses {
				foreign[page{v.mapping, address / pageSize}] = true
			}
		}
	}
	if len(foreign) == 0 {
		return
	}
	for i, v := range functions {
		beside := func(address uint64) bool { return foreign[page{v.mapping, address / pageSize}] }
		if addresses := v.distinctAddresses(); !failed[i] && (len(addresses) >= convincing || !slices.ContainsFunc(addresses, beside)) {
			continue
		}
		for _, site := range v.sites {
			withdraw(&r.profile.Locations[site.location], fmt.Sprintf(
				"the sampled addresses are not the starts of instructions in %s, "+
					"so other code ran there (moved by mremap, patched, or another build)", m.Path))
		}
	}
}

// sampledFunctions returns the hottest first.
func (r *resolution) sampledFunctions(sites []site) []*sampledFunction {
	type key struct {
		mapping *profile.Mapping
		symbol  *profile.Symbol
	}
	var functions []*sampledFunction
	var v *sampledFunction
	byKey := map[key]*sampledFunction{}
	for i, at := range sites {
		l := &r.profile.Locations[at.location]
		// The kernel patches its own code, and a caller may be a stray word of the stack.
		if l.Symbol == nil || l.Mapping.Kernel || l.Return {
			continue
		}
		if v == nil || v.mapping != l.Mapping || v.symbol != l.Symbol {
			v = byKey[key{l.Mapping, l.Symbol}]
			if v == nil {
				v = &sampledFunction{mapping: l.Mapping, symbol: l.Symbol, sites: make([]site, 0, runOf(sites[i:], l.Symbol))}
				byKey[key{l.Mapping, l.Symbol}], functions = v, append(functions, v)
			}
		}
		v.sites, v.weight = append(v.sites, at), v.weight+r.weights[at.location]
	}
	slices.SortStableFunc(functions, func(a, b *sampledFunction) int { return cmp.Compare(b.weight, a.weight) })
	return functions
}

// runOf counts the first sites that lie within a function.
func runOf(sites []site, function *profile.Symbol) (n int) {
	for n < len(sites) && sites[n].address-function.Start < function.Size {
		n++
	}
	return n
}
