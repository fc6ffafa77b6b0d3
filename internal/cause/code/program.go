// Package code lays samples over the hot functions of a binary, and arranges their
// instructions as the source has them: by function, inlined copy, call, loop and branch.
//
// Start with [Program.Add] and [Program.Read]. Binaries are mapped files, so use
// a Program under elffile.Guard.
package code

import (
	"cmp"
	"path"
	"slices"
	"sort"
	"strings"

	"github.com/proflens/proflens/internal/binary/machine"
	"github.com/proflens/proflens/internal/binary/module"
	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/binary/x86"
	"github.com/proflens/proflens/profile"
)

// largestBody bounds the work on one symbol, in bytes.
const largestBody = 1 << 20

// A Name is a source function in every build. Unit is set for a static one.
type Name struct {
	Identity, Unit string
}

// NameOf names the function of a frame.
func NameOf(frame *profile.Frame) Name {
	if strings.HasSuffix(frame.File, ".go") {
		return Name{Identity: frame.Function} // main.cold is no part of main
	}
	_, unit := path.Split(frame.Unit)
	return Name{symname.Identity(frame.Function), unit}
}

// A Program is the sampled code of one build. The zero value is empty.
type Program struct {
	// OutOfLine holds each function's share in code of its own, with all that was inlined there.
	OutOfLine map[Name]float64
	// Roots are the functions that were read, and Copies all that is inlined in them.
	Roots  map[Name]*Instance
	Copies map[Name][]*Instance
	bodies map[bodyKey]*body
}

type bodyKey struct {
	module *module.Module
	start  uint64
}

// A body is one symbol: a function, a clone of it or a cold part.
type body struct {
	module  *module.Module
	symbol  *profile.Symbol
	name    Name
	samples []sample
	code    []Instruction
	// cold is set for a cold part, and section for code in a section for cold functions.
	cold, coldSection, lines bool
}

type sample struct {
	address uint64
	row     int
	share   float64
}

// An Instruction is one with its place in the source and its samples.
type Instruction struct {
	machine.Instruction
	// Frames are innermost first, and nil without debug information.
	Frames []profile.Frame
	// Row is what the samples were added with, if Share is not 0.
	Row      int
	Share    float64
	Instance *Instance
	body     *body
	block    *block
}

// InColdPart reports whether the compiler split the instruction off from its function.
func (in *Instruction) InColdPart() bool { return in.body.cold }

// InColdSection reports whether the instruction's whole function lies in a section for cold code.
func (in *Instruction) InColdSection() bool { return in.body.coldSection && !in.body.cold }

// Add counts a sample at a link-time address.
func (p *Program) Add(m *module.Module, address uint64, row int, share float64) {
	symbol, _ := m.Symbol(address)
	if symbol == nil || symbol.Size == 0 || symbol.Size > largestBody {
		return
	}
	b := p.body(m, symbol)
	b.samples = append(b.samples, sample{address, row, share})
	p.OutOfLine[b.name] += share
}

func (p *Program) body(m *module.Module, symbol *profile.Symbol) *body {
	if p.bodies == nil {
		p.bodies, p.OutOfLine = map[bodyKey]*body{}, map[Name]float64{}
	}
	key := bodyKey{m, symbol.Start}
	if p.bodies[key] == nil {
		b := &body{module: m, symbol: symbol, cold: symname.IsCold(symbol.Name) && !m.IsGo(symbol.Start)}
		b.name, b.lines = nameAt(m, symbol)
		if section := m.File.CodeSection(symbol.Start); section != nil {
			b.coldSection = strings.HasPrefix(section.Name, ".text.unlikely") || strings.HasPrefix(section.Name, ".text.cold")
		}
		p.bodies[key] = b
	}
	return p.bodies[key]
}

// nameAt spells a symbol as its inlined copies are spelled.
func nameAt(m *module.Module, symbol *profile.Symbol) (name Name, lines bool) {
	if frames := m.Frames(symbol.Start, symbol); len(frames) > 0 {
		return NameOf(&frames[len(frames)-1]), true
	}
	return Name{Identity: strings.TrimSuffix(symname.Identity(symbol.Name), "@plt")}, false
}

// Read decodes the sampled bodies of the wanted functions, with their cold parts.
func (p *Program) Read(wanted map[Name]bool) {
	p.Roots, p.Copies = map[Name]*Instance{}, map[Name][]*Instance{}
	var pending []*body
	for _, b := range p.bodies {
		if wanted[b.name] {
			pending = append(pending, b)
		}
	}
	slices.SortFunc(pending, func(a, b *body) int {
		return cmp.Or(cmp.Compare(a.module.Path, b.module.Path), cmp.Compare(a.symbol.Start, b.symbol.Start))
	})
	for i := 0; i < len(pending); i++ {
		if b := pending[i]; b.code == nil && b.decode() {
			p.arrange(b)
			pending = append(pending, p.coldParts(b)...)
		}
	}
}

func (b *body) decode() bool {
	decode, err := machine.For(b.module.File.Machine)
	if err != nil {
		return false
	}
	decoded := decode(b.module.Code(b.symbol.Start, min(b.symbol.Size, largestBody)), b.symbol.Start)
	addresses, frames := make([]uint64, len(decoded)), make([][]profile.Frame, len(decoded))
	for i := range decoded {
		addresses[i] = decoded[i].Address
	}
	if data := b.module.DWARF(); b.lines && len(decoded) > 0 && (data == nil || !data.FramesOfRun(frames, addresses, b.symbol.Name)) {
		for i, address := range addresses {
			frames[i] = b.module.Frames(address, b.symbol)
		}
	}
	b.code = make([]Instruction, len(decoded))
	for i := range decoded {
		b.code[i] = Instruction{Instruction: decoded[i], Frames: frames[i], body: b}
	}
	for _, s := range b.samples {
		if i, found := b.find(s.address); found {
			b.code[i].Row, b.code[i].Share = s.row, b.code[i].Share+s.share
		}
	}
	return len(b.code) > 0
}

// find returns the instruction that holds an address.
func (b *body) find(address uint64) (index int, found bool) {
	index = sort.Search(len(b.code), func(i int) bool { return b.code[i].End() > address })
	return index, index < len(b.code) && b.code[index].Address <= address
}

func (b *body) holds(address uint64) bool { return address-b.symbol.Start < b.symbol.Size }

// coldParts are those that b branches to. They hold what did not run, such as a promoted call's other way.
func (p *Program) coldParts(b *body) (parts []*body) {
	for i := range b.code {
		in := &b.code[i]
		if !in.Branch.IsDirect() || in.Branch == x86.Call || b.holds(in.Target) {
			continue
		}
		if symbol, _ := b.module.Symbol(in.Target); symbol != nil && symname.IsCold(symbol.Name) && !b.module.IsGo(in.Target) {
			parts = append(parts, p.body(b.module, symbol))
		}
	}
	return parts
}

// Share sums the samples of some code.
func Share(code []*Instruction) (share float64) {
	for _, in := range code {
		share += in.Share
	}
	return share
}
