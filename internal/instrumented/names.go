package instrumented

import (
	"fmt"
	"slices"
	"strings"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
)

// Symbol splits the name into the linkage name and, for a local function, its source file.
func (f *Function) Symbol() (name, unit string) {
	if unit, name, ok := strings.Cut(f.Name, ";"); ok {
		return name, unit
	}
	// The front end, and LLVM before 18, write a colon. Objective-C's selectors have their own.
	head, _, _ := strings.Cut(f.Name, "[")
	if colon := strings.LastIndexByte(head, ':'); colon > 0 && head[colon-1] != ':' {
		return f.Name[colon+1:], f.Name[:colon]
	}
	return f.Name, ""
}

// Namesakes holds the linkage names that functions of several files have.
func Namesakes(functions []*Function) map[string]bool {
	first, several := make(map[string]string, len(functions)), map[string]bool{}
	for _, f := range functions {
		name, unit := f.Symbol()
		if other, seen := first[name]; !seen {
			first[name] = unit
		} else if other != unit {
			several[name] = true
		}
	}
	return several
}

// Label stands for one of GCC's functions, with or without a name: "parser.gcda#1a2b3c4d".
func (f *Function) Label() string {
	return fmt.Sprintf("%s#%08x", f.Object[strings.LastIndexAny(f.Object, "/#")+1:], f.ID)
}

// IsLabelOf reports whether label is that of the public function with a linkage name.
func IsLabelOf(label, name string) bool {
	return strings.Contains(label, "#") && strings.HasSuffix(label, fmt.Sprintf("#%08x", PublicID(name)))
}

// PublicID is GCC's number for a function with external linkage: a CRC of the name and its final
// zero, high bit first. A local function's also covers the paths of its source and its object.
func PublicID(name string) uint32 {
	const polynomial = 0x04c11db7
	var crc uint32
	for _, c := range []byte(name + "\x00") {
		crc ^= uint32(c) << 24
		for range 8 {
			crc = crc<<1 ^ polynomial*(crc>>31)
		}
	}
	return max(crc&^(1<<31), 1)
}

// Unnamed returns the functions whose names are unknown.
func (p *Profile) Unnamed() (unnamed []*Function) {
	for _, f := range p.Functions {
		if f.Name == "" {
			unnamed = append(unnamed, f)
		}
	}
	return unnamed
}

// Namings holds names for GCC's functions, by ID and checksums.
type Namings map[[2]uint64]naming

type naming struct {
	name     string
	inferred bool
}

// Add notes a name that the compiler wrote beside the ID and the checksums.
func (n Namings) Add(id uint32, hash uint64, name, source string) {
	if id != PublicID(name) {
		name = source + ";" + name
	}
	n[[2]uint64{uint64(id), hash}] = naming{name: name}
}

// AddSymbol notes a name that may be a public function's. Two names of one ID cancel out.
func (n Namings) AddSymbol(name string) {
	key := [2]uint64{uint64(PublicID(name))}
	if other, taken := n[key]; taken && other.name != name {
		name = ""
	}
	n[key] = naming{name, true}
}

// AddProfile notes the names that another profile has.
func (n Namings) AddProfile(p *Profile) {
	for _, f := range p.Functions {
		if name, unit := f.Symbol(); name != "" && unit == "" {
			n.AddSymbol(name)
		}
		if p.Kind == Arcs && f.Name != "" {
			n[[2]uint64{uint64(f.ID), f.Hash}] = naming{f.Name, f.Inferred}
		}
	}
}

// Apply names the functions that have no name yet, and reports whether it named any.
func (n Namings) Apply(p *Profile) (named bool) {
	for _, f := range p.Unnamed() {
		found, ok := n[[2]uint64{uint64(f.ID), f.Hash}]
		if !ok {
			found = n[[2]uint64{uint64(f.ID)}]
		}
		f.Name, f.Inferred = found.name, found.inferred
		named = named || f.Name != ""
	}
	return named
}

// OtherFlow returns the functions of a that b has too, but only with other hashes.
func OtherFlow(a, b *Profile) (changed []*Function) {
	hashes := make(map[Key][]uint64, len(b.Functions))
	for _, f := range b.Functions {
		key := b.identity(f)
		hashes[key] = append(hashes[key], f.Hash)
	}
	for _, f := range a.Functions {
		if theirs := hashes[a.identity(f)]; theirs != nil && !slices.Contains(theirs, f.Hash) {
			changed = append(changed, f)
		}
	}
	return changed
}

// FlowChanges warns of the functions that ran in a, and whose control flow is another in b.
func FlowChanges(a, b *Profile, aName, bName string) diagnostic.List {
	changed := Profile{Functions: slices.DeleteFunc(OtherFlow(a, b), func(f *Function) bool { return f.Weight() == 0 })}
	if len(changed.Functions) == 0 || a.Kind != b.Kind || a.Kind == Arcs && a.Version != b.Version {
		return nil
	}
	return diagnostic.List{warn.ControlFlowDiffers.New(
		warn.Subject(aName), words.Count(len(changed.Functions), "function"), words.Percent(changed.Total()/a.Total()), bName)}
}

// identity is the same for a function in builds that were made in different folders.
func (p *Profile) identity(f *Function) Key {
	if p.Kind == Arcs {
		return Key{name: f.Label()}
	}
	key := Key{name: f.Name}
	if p.AfterInlining(f) {
		key.id = 1
	}
	return key
}
