package samecode

import (
	"bytes"
	"debug/elf"
	"slices"
	"strings"
	"unicode"

	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/binary/symtab"
)

// mostBias is how far outside an array a compiler may point, to fold a constant into an index.
const mostBias = 4096

// sameAddress reports whether an address of the base and one of the test stand for the same thing.
func (c *comparison) sameAddress(a, b uint64) bool {
	inA, inB := c.a.section(a), c.b.section(b)
	switch {
	case inA == nil || inB == nil:
		return inA == inB && (a == b || c.besideSameObject(a, b))
	case elffile.IsCode(inA) && c.sameCode(a, b):
		return true
	}
	before, _ := c.a.around(a)
	for _, x := range slices.Backward(before) {
		inside := a < x.start+x.size
		for _, y := range c.b.named[x.name] {
			if a-x.start == b-y.start && (inside || isGoTable(x.name)) && c.sameObject(x, y) {
				return true
			}
		}
		if inside {
			return c.besideSameObject(a, b)
		}
	}
	if inA.Type == elf.SHT_NOBITS || inB.Type == elf.SHT_NOBITS {
		return inA.Type == inB.Type && (a-inA.Addr == b-inB.Addr || c.besideSameObject(a, b))
	}
	x, y := c.a.unnamed(a, inA), c.b.unnamed(b, inB)
	return c.remember(a, b, func() bool { return c.sameUnnamed(a, b, x, y) }) || !isText(x) && c.besideSameObject(a, b)
}

func (c *comparison) sameCode(a, b uint64) bool {
	f, inF := c.a.Table.Lookup(a)
	g, inG := c.b.Table.Lookup(b)
	if !inF || !inG || !shareName(f, g) {
		return false
	}
	return a == f.Start && b == g.Start || c.a.decode(f).index(a) == c.b.decode(g).index(b)
}

func shareName(f, g symtab.Function) bool {
	for _, name := range slices.Concat([]string{f.Name}, f.Aliases) {
		same := func(other string) bool { return other == name || symname.Identity(other) == symname.Identity(name) }
		if same(g.Name) || slices.ContainsFunc(g.Aliases, same) {
			return true
		}
	}
	return false
}

// besideSameObject is for an address just past an array or just before it, which happens to lie in its neighbour.
func (c *comparison) besideSameObject(a, b uint64) bool {
	before, after := c.a.around(a)
	for _, x := range slices.Concat(before, after) {
		past, short := a-(x.start+x.size), x.start-a
		if past > mostBias && short > mostBias || x.size == 0 && past != 0 {
			continue
		}
		if slices.ContainsFunc(c.b.named[x.name], func(y object) bool { return a-x.start == b-y.start && c.sameObject(x, y) }) {
			return !c.changedInPlace(a, b)
		}
	}
	return false
}

// changedInPlace reports whether the addresses lie at one offset in objects of one name, or in none, whose contents
// differ. That is a changed value, however well the neighbours line up.
func (c *comparison) changedInPlace(a, b uint64) bool {
	x, inX := c.a.objectAt(a)
	y, inY := c.b.objectAt(b)
	if inX || inY {
		return x.name == y.name && a-x.start == b-y.start
	}
	before, _ := c.a.around(a)
	marked := slices.ContainsFunc(before, func(o object) bool { return o.size == 0 && o.start == a })
	s := c.a.section(a)
	return s != nil && s.Type != elf.SHT_NOBITS && !marked && len(bytes.Trim(c.a.unnamed(a, s), "\x00")) > 0
}

func (m *image) objectAt(address uint64) (object, bool) {
	before, _ := m.around(address)
	for _, o := range before {
		if address < o.start+o.size {
			return o, true
		}
	}
	return object{}, false
}

// goTables start the names of what Go's linker derives from its flags and from the addresses of the functions.
var goTables = []string{
	"type:", "go:func", "go:buildinfo", "runtime.modinfo",
	"runtime.firstmoduledata", "runtime.types", "runtime.rodata", "runtime.textsectionmap",
}

func isGoTable(name string) bool {
	return slices.ContainsFunc(goTables, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func (c *comparison) sameObject(x, y object) bool {
	if isGoTable(x.name) {
		return true
	}
	return x.size == y.size && c.remember(x.start, y.start, func() bool {
		return c.sameBytes(x.start, y.start, c.a.File.Code(x.start, x.size), c.b.File.Code(y.start, y.size))
	})
}

// remember takes a pair for the same while it is being compared, since data may point at itself.
func (c *comparison) remember(a, b uint64, compare func() bool) bool {
	key := [2]uint64{a, b}
	if same, known := c.data[key]; known {
		return same
	}
	mark := len(c.assumed)
	c.data[key], c.assumed = true, append(c.assumed, key)
	if compare() {
		return true
	}
	for _, doubtful := range c.assumed[mark:] {
		if c.data[doubtful] {
			delete(c.data, doubtful)
		}
	}
	c.data[key], c.assumed = false, c.assumed[:mark]
	return false
}

// sameUnnamed compares constants, strings and jump tables. What follows each is padding, or another that nothing uses.
func (c *comparison) sameUnnamed(a, b uint64, x, y []byte) bool {
	textX, _, _ := bytes.Cut(x, []byte{0})
	textY, _, _ := bytes.Cut(y, []byte{0})
	if isText(x) && bytes.Equal(textX, textY) || c.sameJumps(a, b, x, y) > 0 {
		return true
	}
	shared := min(len(x), len(y))
	return len(bytes.Trim(x[shared:], "\x00"))+len(bytes.Trim(y[shared:], "\x00")) == 0 && c.sameBytes(a, b, x[:shared], y[:shared])
}

func isText(data []byte) bool {
	const shortest = 4 // fewer printable bytes may well be a number
	text, _, _ := bytes.Cut(data, []byte{0})
	odd := func(r rune) bool { return r == unicode.ReplacementChar || !unicode.IsPrint(r) && !unicode.IsSpace(r) }
	return len(text) >= shortest && !bytes.ContainsFunc(text, odd)
}

// sameJumps counts the entries of two tables of offsets from the table to code, or is 0 if any differs.
func (c *comparison) sameJumps(a, b uint64, x, y []byte) (entries int) {
	for ; 4*entries+4 <= min(len(x), len(y)); entries++ {
		toA := a + uint64(int32(c.a.File.ByteOrder.Uint32(x[4*entries:])))
		toB := b + uint64(int32(c.b.File.ByteOrder.Uint32(y[4*entries:])))
		if c.a.File.CodeSection(toA) == nil && c.b.File.CodeSection(toB) == nil {
			break
		}
		if !c.sameCode(toA, toB) {
			return 0
		}
	}
	return entries
}

// sameBytes allows for the pointers among the bytes.
func (c *comparison) sameBytes(a, b uint64, x, y []byte) bool {
	const word = 8
	if len(x) != len(y) {
		return false
	}
	for at := uint64(0); at < uint64(len(x)); {
		if (a+at)%word != 0 || at+word > uint64(len(x)) {
			if x[at] != y[at] {
				return false
			}
			at++
			continue
		}
		if !c.sameWord(a+at, b+at, c.a.File.Word(x[at:]), c.b.File.Word(y[at:])) {
			return false
		}
		at += word
	}
	return true
}

func (c *comparison) sameWord(a, b, x, y uint64) bool {
	p, relocatedA := c.a.pointers[a]
	q, relocatedB := c.b.pointers[b]
	switch {
	case relocatedA != relocatedB:
		return false
	case relocatedA && p.symbol+q.symbol != "":
		return p == q
	case relocatedA:
		return c.sameAddress(p.addend, q.addend)
	case x == y:
		return c.a.File.Type != elf.ET_EXEC || !c.a.isData(x) || c.sameAddress(x, y)
	}
	// Packed relocations leave their addends in place.
	inPlace := c.a.File.Type == elf.ET_EXEC || c.a.File.Has(".relr.dyn")
	return inPlace && c.a.section(x) != nil && c.sameAddress(x, y)
}
