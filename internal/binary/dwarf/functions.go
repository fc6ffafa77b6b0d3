package dwarf

import (
	"slices"

	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/binary/span"
	"github.com/proflens/proflens/internal/warn"
)

// A Function is a function that has code of its own.
type Function struct {
	// Name is the linkage name where there is one, else the plain name.
	Name string
	// File and StartLine are where it is declared.
	File      string
	StartLine int
	// Unit is File, if the function has internal linkage.
	Unit string
	// CompileUnit is the source file that was compiled, as the compiler named it.
	CompileUnit string
	// Producer is how the compiler names itself.
	Producer string
	// Ranges are in the compiler's order, which puts the entry point first. They
	// must not be changed.
	Ranges []Range

	subprogram *subprogram
}

// An Inline is one call that was inlined.
type Inline struct {
	Name string
	// Depth is 1 for a call in the function's own source.
	Depth int
	// Ranges include the code of the calls within this one. They must not be changed.
	Ranges []Range
}

// FunctionsAt returns the function that holds an address, or several if the
// linker folded them.
func (d *Data) FunctionsAt(address uint64) []*Function { return describe(d.subprogramsAt(address)) }

func (d *Data) subprogramsAt(address uint64) (found []*subprogram) {
	for _, offset := range d.unitsAt(address) {
		found = d.appendSubprograms(found, offset, address)
	}
	return found
}

// unitsAt returns the offsets of the units that cover an address.
func (d *Data) unitsAt(address uint64) []int {
	if offsets := numbersAt(d.listed(), address, nil); len(offsets) > 0 {
		return offsets
	}
	return numbersAt(d.declared(), address, nil)
}

// numbersAt appends the distinct values that cover address to an empty buffer,
// in ascending order.
func numbersAt(x span.Index[int], address uint64, buffer []int) []int {
	for number := range x.Covering(address) {
		buffer = append(buffer, number)
	}
	slices.Sort(buffer)
	return slices.Compact(buffer)
}

// Functions returns every function with live code. It reads all the units.
func (d *Data) Functions() []*Function {
	offsets := d.main.unitOffsets()
	byUnit := make([][]*Function, len(offsets))
	err := elffile.InParallel(len(offsets), func(i int) {
		if u := d.main.unitAt(offsets[i]); u != nil && u.isCompileUnit() {
			byUnit[i] = describe(u.full().functionTable().all)
		}
	})
	if err != nil {
		d.faults.Add(warn.UnreadableDWARF.New(err))
	}
	return slices.Concat(byUnit...)
}

func describe(subprograms []*subprogram) (functions []*Function) {
	for _, s := range subprograms {
		d := s.declaration()
		functions = append(functions, &Function{
			Name: d.name, File: d.file, StartLine: d.line, Unit: d.unit,
			CompileUnit: s.unit.rootText(atName), Producer: s.unit.rootText(atProducer), Ranges: s.ranges, subprogram: s,
		})
	}
	return functions
}

// Inlined returns the calls that were inlined into f, each before those within it.
func (f *Function) Inlined() []Inline {
	calls := f.subprogram.callTree().all
	inlined := make([]Inline, len(calls))
	for i, c := range calls {
		inlined[i] = Inline{Name: c.declarationIn(f.subprogram.unit).name, Depth: c.depth, Ranges: c.ranges}
	}
	return inlined
}
