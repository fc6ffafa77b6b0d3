package symbolize

import (
	"cmp"
	"debug/elf"
	"fmt"
	"slices"

	"github.com/proflens/proflens/internal/module"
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

// A visit is the samples that one function has in one mapping.
type visit struct {
	mapping *profile.Mapping
	symbol  *profile.Symbol
	// addresses are distinct and ascending.
	addresses []uint64
	locations []int32
	weight    float64
}

// checkInstructions withdraws the names of functions whose samples do not fall
// on their instructions. The kernel reports neither munmap nor mremap, so this
// is the only sign that other code had taken a mapping's place.
func (r *resolution) checkInstructions(m *module.Module, sites []site) {
	// pprof's writers move addresses into the instruction before.
	if m.File == nil || m.File.Machine != elf.EM_X86_64 || r.profile.Format == "pprof" {
		return
	}
	visits := r.visits(sites)
	type page struct {
		mapping *profile.Mapping
		number  uint64
	}
	foreign := map[page]bool{}
	var failed []bool
	for i, v := range visits {
		doubtful := i < spotChecks || len(foreign) > 0 || r.profile.Locations[v.locations[0]].Confidence != profile.Exact
		// Other code misses about two starts in three. Data among the
		// instructions misleads the decoder only for a few.
		failed = append(failed, doubtful && 3*len(m.Misaligned(v.symbol, v.addresses)) >= len(v.addresses))
		for _, address := range v.addresses {
			if failed[i] {
				foreign[page{v.mapping, address / pageSize}] = true
			}
		}
	}
	for i, v := range visits {
		beside := func(address uint64) bool { return foreign[page{v.mapping, address / pageSize}] }
		if !failed[i] && (len(foreign) == 0 || len(v.addresses) >= convincing || !slices.ContainsFunc(v.addresses, beside)) {
			continue
		}
		for _, location := range v.locations {
			withdraw(&r.profile.Locations[location], fmt.Sprintf(
				"the sampled addresses are not the starts of instructions in %s, so other code ran there (moved by mremap, patched, or another build)", m.Path))
		}
	}
}

// visits returns the hottest first.
func (r *resolution) visits(sites []site) []*visit {
	type key struct {
		mapping *profile.Mapping
		symbol  *profile.Symbol
	}
	var visits []*visit
	var v *visit
	byKey := map[key]*visit{}
	for _, site := range sites {
		l := &r.profile.Locations[site.location]
		// The kernel patches its own code, and a caller may be a stray word of the stack.
		if l.Symbol == nil || l.Mapping.Kernel || l.Return {
			continue
		}
		if v == nil || v.mapping != l.Mapping || v.symbol != l.Symbol {
			if v = byKey[key{l.Mapping, l.Symbol}]; v == nil {
				v = &visit{mapping: l.Mapping, symbol: l.Symbol}
				byKey[key{l.Mapping, l.Symbol}], visits = v, append(visits, v)
			}
		}
		if len(v.addresses) == 0 || v.addresses[len(v.addresses)-1] != site.address {
			v.addresses = append(v.addresses, site.address)
		}
		v.locations, v.weight = append(v.locations, site.location), v.weight+r.weights[site.location]
	}
	slices.SortStableFunc(visits, func(a, b *visit) int { return cmp.Compare(b.weight, a.weight) })
	return visits
}
