package profdata

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/instrumented"
)

type machine struct {
	pointer   int
	bigEndian bool
}

var rawMagics = map[string]machine{
	"\x81rforpl\xff": {8, false}, "\x81Rforpl\xff": {4, false}, "\xfflprofr\x81": {8, true}, "\xfflprofR\x81": {4, true},
}

// The versions of the raw form.
const (
	rawOfLLVM14 = 8
	rawOfLLVM18 = 9
	rawOfLLVM19 = 10
	rawOfLLVM23 = 11
)

// indexVersions holds, for each raw version, the newest indexed one that we write and its first release reads.
var indexVersions = map[uint64]uint64{
	rawOfLLVM14: withLogicalCounts, rawOfLLVM18: withBitmaps, rawOfLLVM19: withVTables, rawOfLLVM23: withShortHashes,
}

// readRaw adds up the dumps in a file. A program and each of its libraries append their own.
func readRaw(data []byte) (*instrumented.Profile, error) {
	var sum instrumented.Sum
	c := instrumented.NewCursor(data)
	for c.More() {
		dump, err := readDump(c)
		if err == nil {
			_, err = sum.Add(dump, 1)
		}
		if err != nil {
			return nil, err
		}
		c.Data = bytes.TrimLeft(c.Data, "\x00")
	}
	if sum.Mismatches > 0 {
		return nil, errors.New("two records have one name and hash but different counters; rename one of the functions, or its file")
	}
	return &sum.Profile, nil
}

// A dump is the sections that one binary wrote from its memory.
type dump struct {
	*instrumented.Profile
	machine
	version uint64

	records, counters, bitmaps, vtables, values *instrumented.Cursor
	// countersAt and bitmapsAt are where those sections lay in memory, from the start of the records.
	countersAt, bitmapsAt uint64
	recordSize            uint64
	names                 map[uint64]string
	// functionAt holds the hash of the name at each address.
	functionAt map[uint64]uint64
	starts     []start
	// room bounds the counters that are copied, as corrupt records may all claim the same ones.
	room uint64
}

// A start is when a function first ran.
type start struct{ time, name uint64 }

func readDump(c *instrumented.Cursor) (*instrumented.Profile, error) {
	m, ok := rawMagics[string(c.From(0).Take(8))]
	if !ok {
		c.Failf("this is not the start of a raw profile; two processes may have written the file at once, which %%m in its name prevents")
	}
	c.Take(8)
	c.BigEndian = m.bigEndian
	word := c.Number(8)
	version, kind, flags, known := splitVersion(word)
	switch {
	case c.Failure() != nil:
		return nil, c.Failure()
	case !known || indexVersions[version] == 0:
		return nil, &versionError{FormatRaw, version}
	}
	d := &dump{machine: m, version: version, names: map[uint64]string{}, functionAt: map[uint64]uint64{}, Profile: &instrumented.Profile{
		Format: FormatRaw, Version: fmt.Sprint(version), Kind: kind, Flags: flags, IndexVersion: indexVersions[version],
	}}
	d.readSections(c)
	if c.Failure() == nil && (word&correlatedFlag != 0 || !d.records.More() && d.counters.More()) {
		return nil, errors.New("the profile has counters only, and their names stayed in the binary; " +
			"give the output of llvm-profdata merge with --debug-info or --binary-file")
	}
	for at := uint64(0); d.records.More(); at += d.recordSize {
		d.Functions = append(d.Functions, d.readRecord(d.records.Part(1, d.recordSize), at))
	}
	d.nameTargets()
	d.trace()
	return d.Profile, c.Failure()
}

func (d *dump) counterSize() uint64 {
	if d.Flags&instrumented.Coverage != 0 {
		return 1
	}
	return 8
}

func (d *dump) readSections(c *instrumented.Cursor) {
	since := func(version uint64) uint64 {
		if d.version < version {
			return 0
		}
		return c.Number(8)
	}
	idsSize, records, beforeCounters, counters, afterCounters := c.Number(8), c.Number(8), c.Number(8), c.Number(8), c.Number(8)
	bitmaps, afterBitmaps := since(rawOfLLVM18), since(rawOfLLVM18)
	uniform, afterUniform, _, namesSize := since(rawOfLLVM23), since(rawOfLLVM23), since(rawOfLLVM23), c.Number(8)
	if uniform > 0 {
		c.Failf("this is a GPU's profile, whose uniform counters cannot be read; give the output of 'llvm-profdata merge --text'")
	}
	d.countersAt, d.bitmapsAt = c.Number(8), since(rawOfLLVM18)
	c.Take(8)
	vtables, vtableNamesSize := since(rawOfLLVM19), since(rawOfLLVM19)
	c.Take(8)

	pointer := uint64(d.pointer)
	d.recordSize = map[uint64]uint64{
		rawOfLLVM14: 24 + 3*pointer, rawOfLLVM18: 28 + 4*pointer, rawOfLLVM19: 32 + 4*pointer, rawOfLLVM23: 32 + 5*pointer,
	}[d.version]
	d.recordSize += padding(d.recordSize)
	d.BuildIDs, d.records = readBuildIDs(c.Part(idsSize, 1)), c.Part(records, d.recordSize)
	c.Take(beforeCounters)
	d.counters = c.Part(counters, d.counterSize())
	c.Take(afterCounters)
	d.bitmaps = c.Part(bitmaps, 1)
	c.Take(afterBitmaps)
	c.Take(afterUniform)
	for _, name := range readNames(c.Part(namesSize, 1)) {
		d.names[symname.GUID(name)] = name
	}
	c.Take(padding(namesSize))
	d.vtables = c.Part(vtables, 8+2*pointer)
	d.VTables = readNames(c.Part(vtableNamesSize, 1))
	c.Take(padding(vtableNamesSize))
	d.values, d.room = c, 16*uint64(len(d.counters.Data)+len(d.bitmaps.Data))
}

// readRecord reads the record at an offset in its section. Its pointers are relative to itself.
func (d *dump) readRecord(c *instrumented.Cursor, at uint64) *instrumented.Function {
	offset := func(section uint64) uint64 {
		return (c.Number(d.pointer) + at - section) & (math.MaxUint64 >> (64 - 8*d.pointer))
	}
	name := c.Number(8)
	f := &instrumented.Function{Name: d.names[name], Hash: c.Number(8)}
	if f.Name == "" {
		c.Failf("a function's name is missing; the profile is corrupt")
	}
	countersAt, bitmapAt, bitmapSize := offset(d.countersAt), uint64(0), uint64(0)
	if d.version >= rawOfLLVM23 {
		c.Take(uint64(d.pointer)) // the uniform counters
	}
	if d.version >= rawOfLLVM18 {
		bitmapAt = offset(d.bitmapsAt)
	}
	// The linker may fold several functions into one address.
	if address := c.Number(d.pointer); address != 0 && (d.functionAt[address] == 0 || name < d.functionAt[address]) {
		d.functionAt[address] = name
	}
	c.Take(uint64(d.pointer))
	counters, sites := c.Number(4), c.Number(2)+c.Number(2)
	if d.version >= rawOfLLVM19 {
		sites += c.Number(2)
		c.Take(2)
	}
	if d.version >= rawOfLLVM18 {
		bitmapSize = c.Number(4)
	}
	if size := counters*d.counterSize() + bitmapSize; size <= d.room {
		d.room -= size
		f.Counts = d.readCounts(d.counters.From(countersAt).Part(counters, d.counterSize()), name)
	}
	if len(f.Counts) == 0 {
		c.Failf("%.60q has no counters of its own; the profile is corrupt", f.Name)
	}
	if bitmapSize > 0 {
		f.Bitmap = d.bitmaps.From(bitmapAt).Take(bitmapSize)
	}
	if sites > 0 {
		f.Series = readValues(d.values)
	}
	return f
}

func (d *dump) readCounts(c *instrumented.Cursor, name uint64) (counts []uint64) {
	if d.Flags&instrumented.Temporal != 0 {
		if time := c.Number(8); time != 0 && time != math.MaxUint64 {
			d.starts = append(d.starts, start{time, name})
		}
	}
	if d.Flags&instrumented.Coverage == 0 {
		return c.Words(uint64(len(c.Data) / 8))
	}
	for _, untouched := range c.Data {
		counts = append(counts, uint64(1-min(untouched, 1)))
	}
	return counts
}

// nameTargets turns addresses into the hashes of names. One outside the instrumented code becomes 0.
func (d *dump) nameTargets() {
	type vtable struct{ name, start, size uint64 }
	var vtables []vtable
	for d.vtables.More() {
		c := d.vtables.Part(1, 8+2*uint64(d.pointer))
		vtables = append(vtables, vtable{c.Number(8), c.Number(d.pointer), c.Number(4)})
	}
	slices.SortFunc(vtables, func(a, b vtable) int { return cmp.Compare(a.start, b.start) })
	lookUp := func(kind uint32, address uint64) uint64 {
		if kind == callTargets {
			return d.functionAt[address]
		}
		after, _ := slices.BinarySearchFunc(vtables, address, func(v vtable, a uint64) int { return cmp.Or(cmp.Compare(v.start, a), -1) })
		if after > 0 && address-vtables[after-1].start < vtables[after-1].size {
			return vtables[after-1].name
		}
		return 0
	}
	for _, f := range d.Functions {
		for _, series := range f.Series {
			for _, site := range series.Sites {
				for i := 0; i < len(site.Values) && series.Kind != memorySizes; i++ {
					site.Values[i].Value = lookUp(series.Kind, site.Values[i].Value)
				}
			}
		}
	}
}

func (d *dump) trace() {
	if len(d.starts) == 0 {
		return
	}
	slices.SortFunc(d.starts, func(a, b start) int { return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.name, b.name)) })
	trace := instrumented.Trace{Weight: 1}
	for _, s := range d.starts {
		trace.Functions = append(trace.Functions, s.name)
	}
	d.Traces, d.TracesSeen = []instrumented.Trace{trace}, 1
}
