// Package samecode says which functions of two binaries still differ once
// addresses and padding are taken out. Start at [Compare].
//
// It errs towards a difference: two functions are the same only if each operand
// of one provably stands for the same code or the same data as the other's.
package samecode

import (
	"debug/elf"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/binary/symtab"
)

// A Binary is a linked program or library.
type Binary struct {
	File *elffile.File
	// Debug is its separate debug file, or nil.
	Debug *elffile.File
	Table *symtab.Table
}

// Changes are what is left of the difference between two binaries.
type Changes struct {
	// Functions differ in their instructions or in the data that they refer to,
	// or are in one binary alone.
	Functions []Function
	// Data names the objects that differ, and whose readers are not all known.
	Data []string
}

// A Function is all the parts, clones and namesakes of one identity.
type Function struct {
	// Name is a symname.Identity.
	Name string
	// Entries are the file offsets at which they start, in each binary.
	Entries [2][]uint64
}

// Compare fails where the binaries cannot be compared function by function.
func Compare(base, test Binary) (changes *Changes, err error) {
	switch {
	case base.File.Machine != test.File.Machine:
		return nil, errors.New("they are for different processors")
	case decoders[base.File.Machine] == nil:
		return nil, fmt.Errorf("code for %s cannot be decoded", base.File.Machine)
	case !base.Table.Complete() || !test.Table.Complete():
		return nil, errors.New("their symbols were stripped")
	}
	err = elffile.Guard(func() error {
		c := &comparison{a: newImage(base), b: newImage(test), data: map[[2]uint64]bool{}}
		changes = &Changes{Functions: c.changedFunctions()}
		changes.Data = c.changedData()
		return nil
	})
	return changes, err
}

type comparison struct {
	a, b *image
	// data holds the answers for pairs of objects, by their addresses.
	data map[[2]uint64]bool
	// assumed lists the pairs whose answer may rest on one that is still open.
	assumed [][2]uint64
}

func (c *comparison) changedFunctions() (changed []Function) {
	names := slices.AppendSeq(slices.Collect(maps.Keys(c.a.functions)), maps.Keys(c.b.functions))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		a, b := c.a.functions[name], c.b.functions[name]
		if !c.sameBodies(a, b) {
			changed = append(changed, Function{name, [2][]uint64{c.a.entries(a), c.b.entries(b)}})
		}
	}
	return changed
}

// sameBodies pairs the bodies off, since link order decides the order of namesakes.
func (c *comparison) sameBodies(as, bs []symtab.Function) bool {
	if len(as) != len(bs) {
		return false
	}
	bs = slices.Clone(bs)
	for _, a := range as {
		body := c.a.decode(a)
		i := slices.IndexFunc(bs, func(b symtab.Function) bool { return c.sameInstructions(body, c.b.decode(b)) })
		if i < 0 {
			return false
		}
		bs = slices.Delete(bs, i, i+1)
	}
	return true
}

func (c *comparison) sameInstructions(a, b body) bool {
	return slices.EqualFunc(a.instructions, b.instructions, func(x, y instruction) bool {
		return x.shape == y.shape && c.sameOperand(a, b, x.operands[0], y.operands[0]) && c.sameOperand(a, b, x.operands[1], y.operands[1])
	})
}

func (c *comparison) sameOperand(a, b body, x, y operand) bool {
	fixed := c.a.File.Type == elf.ET_EXEC && c.b.File.Type == elf.ET_EXEC
	switch {
	case x.kind != y.kind:
		return false
	case x.kind == number && (!fixed || !c.a.isData(x.value) && x.value == y.value):
		return x.value == y.value
	case a.holds(x.value) && b.holds(y.value):
		return a.index(x.value) == b.index(y.value)
	}
	c.assumed = c.assumed[:0]
	return c.sameAddress(x.value, y.value)
}

// changedData finds the objects that differ and that no function was blamed for: those that other
// files may read, and those that code reaches from a neighbour's address.
func (c *comparison) changedData() (names []string) {
	exported := map[string]bool{}
	exports := c.a.File.Symbols(elf.SHT_DYNSYM)
	for i := range exports.Len() {
		exported[exports.Name(exports.At(i).NameOffset)] = true
	}
	for _, a := range c.a.objects {
		s, others := c.a.section(a.start), c.b.named[a.name]
		if a.size == 0 || len(others) == 0 || s == nil || s.Type != elf.SHT_PROGBITS || !strings.Contains(s.Name, "data") {
			continue
		}
		blamed := func(b object) bool {
			_, asked := c.data[[2]uint64{a.start, b.start}]
			return asked && !exported[a.name]
		}
		if !slices.ContainsFunc(others, func(b object) bool { return blamed(b) || c.sameObject(a, b) }) {
			names = append(names, strings.Clone(a.name))
		}
	}
	return names
}
