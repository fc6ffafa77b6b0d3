// Package gcda reads and writes the counters that GCC takes with -fprofile-use:
// a directory with a .gcda file for each object, or one such file.
//
// As a stream, a directory is a tar archive. Start with [ReadDirectory], [Read], [Write] and [Save].
package gcda

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/proflens/proflens/internal/instrumented"
)

// Format is the value of Profile.Format.
const Format = "gcc-gcda"

const (
	dataMagic  = 0x67636461 // "gcda"
	notesMagic = 0x67636e6f // "gcno"

	functionTag = 0x01000000
	summaryTag  = 0xa1000000
	arcsTag     = 0x01a10000
	// The tags of the other kinds of counter follow that of arcs at this distance.
	kindShift = 17

	// oldestRelease is the first whose sites are lists of any length.
	oldestRelease = 11
	// From byteRelease on, lengths are in bytes and not in words, and the header has a checksum.
	byteRelease = 12

	// mostCounters bounds a profile, since a run of zeros takes no room in a file.
	mostCounters = 1 << 27
)

// MostValues is how many values a site holds.
const MostValues = 32

// kinds are the kinds of counter, by number.
var kinds = []struct {
	rule  instrumented.Rule
	sites bool
}{
	{},                            // arcs
	{},                            // interval
	{},                            // power of 2
	{sites: true},                 // commonest values
	{sites: true},                 // indirect calls
	{},                            // average
	{rule: instrumented.Ored},     // alignment
	{rule: instrumented.Earliest}, // order of first calls
	{rule: instrumented.Ored},     // conditions, from GCC 14
	{rule: instrumented.Ored},     // paths, from GCC 15
}

// release decodes a version such as "B22*", which is 12.2.
func release(version uint32) (major, minor int) {
	tens, ones, last := int(version>>24), int(version>>16&0xff)-'0', int(version>>8&0xff)-'0'
	if tens < 'A' {
		return tens - '0', 10*ones + last
	}
	return 10*(tens-'A') + ones, last
}

// lengthUnit is the number of bytes that a length counts in.
func lengthUnit(version uint32) uint64 {
	if major, _ := release(version); major < byteRelease {
		return 4
	}
	return 1
}

func hasMagic(head []byte, magic uint32) (has, bigEndian bool) {
	if len(head) < 4 {
		return false, false
	}
	bigEndian = binary.BigEndian.Uint32(head) == magic
	return bigEndian || binary.LittleEndian.Uint32(head) == magic, bigEndian
}

// readHeader reads the start that .gcda and .gcno files share.
func readHeader(data []byte, magic uint32) (*instrumented.Cursor, instrumented.Object) {
	c := instrumented.NewCursor(data)
	has, bigEndian := hasMagic(data, magic)
	if !has {
		c.Failf("this is not one of GCC's profiles")
	}
	c.BigEndian = bigEndian
	c.Take(4)
	object := instrumented.Object{Version: uint32(c.Number(4)), Stamp: uint32(c.Number(4)), BigEndian: bigEndian}
	if major, minor := release(object.Version); major < oldestRelease {
		c.Failf("this is the format of GCC %d.%d, and only that of GCC %d and later can be read", major, minor, oldestRelease)
	} else if major >= byteRelease {
		object.Checksum = uint32(c.Number(4))
	}
	return c, object
}

// A reader gathers files into a profile.
type reader struct {
	instrumented.Profile
	counters uint64
}

func newReader() *reader {
	return &reader{Profile: instrumented.Profile{Format: Format, Kind: instrumented.Arcs, Objects: map[string]instrumented.Object{}}}
}

func (r *reader) add(path string, data []byte) error {
	c, object := readHeader(data, dataMagic)
	major, minor := release(object.Version)
	version := fmt.Sprintf("GCC %d.%d", major, minor)
	if r.Version = cmp.Or(r.Version, version); r.Version != version {
		c.Failf("this file is from %s and others are from %s; remove those of the older build", version, r.Version)
	}
	var f *instrumented.Function
	for tag := c.Number(4); tag != 0; tag = c.Number(4) {
		length := int64(int32(c.Number(4))) * int64(lengthUnit(object.Version))
		body := c.Part(uint64(max(length, 0)), 1)
		switch kind := (tag - arcsTag) >> kindShift; {
		case tag == summaryTag && length == 8:
			object.Runs, object.SumMax = body.Number(4), body.Number(4)
		case tag == functionTag && length == 0:
			f = nil
			object.Slots++
		case tag == functionTag && length == 12:
			f = &instrumented.Function{Object: path, Slot: object.Slots, ID: uint32(body.Number(4)), Hash: readChecksums(body)}
			r.Functions = append(r.Functions, f)
			object.Slots++
		case f != nil && kind < uint64(len(kinds)) && tag == arcsTag+kind<<kindShift && length%8 == 0:
			r.readCounters(body, f, uint32(kind), uint64(max(-length, 0))/8)
		default:
			body.Failf("the record %#08x of %d bytes is unknown; the file is corrupt, or from a newer GCC", tag, length)
		}
	}
	r.Objects[path] = object
	return c.Failure()
}

// readChecksums joins that of the function's line and that of its control flow.
func readChecksums(c *instrumented.Cursor) uint64 { return c.Number(4)<<32 | c.Number(4) }

// readCounter reads the low half first, in either byte order.
func readCounter(c *instrumented.Cursor) uint64 { return c.Number(4) | c.Number(4)<<32 }

func (r *reader) readCounters(c *instrumented.Cursor, f *instrumented.Function, kind uint32, zeros uint64) {
	if r.counters += zeros + uint64(len(c.Data))/8; r.counters > mostCounters {
		c.Failf("the profile has more than the limit of %d million counters", mostCounters/1_000_000)
		return
	}
	series := instrumented.Series{Kind: kind, Rule: kinds[kind].rule}
	if zeros > 0 && kinds[kind].sites {
		series.Sites = make([]instrumented.Site, zeros/2)
	} else if zeros > 0 {
		series.Values = make([]uint64, zeros)
	}
	for c.More() {
		if kinds[kind].sites {
			series.Sites = append(series.Sites, readSite(c))
		} else {
			series.Values = append(series.Values, readCounter(c))
		}
	}
	if kind > 0 {
		f.Series = append(f.Series, series)
	} else if f.Counts = series.Values; slices.ContainsFunc(f.Counts, func(count uint64) bool { return count > instrumented.MaxCount }) {
		c.Failf("an arc has a negative count; the file is corrupt")
	}
}

func readSite(c *instrumented.Cursor) instrumented.Site {
	total := int64(readCounter(c))
	site := instrumented.Site{Total: uint64(max(total, -total)), Full: total < 0}
	for n := readCounter(c); n > 0 && c.Has(n, 16); n-- {
		site.Values = append(site.Values, instrumented.Value{Value: readCounter(c), Count: readCounter(c)})
	}
	return site
}

// A writer makes one file.
type writer struct {
	instrumented.Object
	out []byte
}

func (w *writer) words(words ...uint32) {
	for _, word := range words {
		if w.BigEndian {
			w.out = binary.BigEndian.AppendUint32(w.out, word)
		} else {
			w.out = binary.LittleEndian.AppendUint32(w.out, word)
		}
	}
}

func (w *writer) record(tag uint32, size int) { w.words(tag, uint32(size/int(lengthUnit(w.Version)))) }

// encode keeps each function in its slot, so that the instrumented program can still add to the file.
func encode(object instrumented.Object, functions []*instrumented.Function) []byte {
	w := &writer{Object: object}
	w.words(dataMagic, object.Version, object.Stamp)
	if major, _ := release(object.Version); major >= byteRelease {
		w.words(object.Checksum)
	}
	if object.Runs > 0 {
		w.record(summaryTag, 8)
		w.words(uint32(min(object.Runs, math.MaxInt32)), uint32(min(object.SumMax, MostSumMax)))
	}
	slot := 0
	skipTo := func(next int) {
		for ; slot < next; slot++ {
			w.record(functionTag, 0)
		}
	}
	for _, f := range slices.SortedStableFunc(slices.Values(functions), func(a, b *instrumented.Function) int { return a.Slot - b.Slot }) {
		skipTo(f.Slot)
		slot++
		w.record(functionTag, 12)
		w.words(f.ID, uint32(f.Hash>>32), uint32(f.Hash))
		w.series(instrumented.Series{Values: f.Counts})
		for _, series := range f.Series {
			w.series(series)
		}
	}
	skipTo(object.Slots)
	w.words(0)
	return w.out
}

// MostSumMax is the largest Object.SumMax that a file holds.
const MostSumMax = math.MaxUint32

func (w *writer) series(series instrumented.Series) {
	counters := slices.Clip(series.Values)
	for _, site := range series.Sites {
		total, values := site.Total, site.Values
		if len(values) > MostValues {
			values = site.Commonest(MostValues)
		}
		if site.Full || len(values) < len(site.Values) {
			total = -total
		}
		counters = append(counters, total, uint64(len(values)))
		for _, v := range values {
			counters = append(counters, v.Value, v.Count)
		}
	}
	tag := arcsTag + series.Kind<<kindShift
	if len(series.Values) > 0 && slices.Max(counters) == 0 {
		w.record(tag, -8*len(counters))
		return
	}
	w.record(tag, 8*len(counters))
	for _, counter := range counters {
		w.words(uint32(counter), uint32(counter>>32))
	}
}
