package profdata

import (
	"fmt"

	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/instrumented"
)

// The versions of the indexed form, by what each added.
const (
	withSummary       = 4
	withLogicalCounts = 7
	withMemProf       = 8
	withBuildIDs      = 9
	withTraces        = 10
	withBitmaps       = 11
	withVTables       = 12
	withShortHashes   = 13
)

// The header's offsets, in order. A version has a prefix of them.
const (
	tableAt = iota
	_       // the heap profile
	buildIDsAt
	tracesAt
	vtablesAt
)

func offsetCount(version uint64) (count uint64) {
	for _, since := range []uint64{withSummary, withMemProf, withBuildIDs, withTraces, withVTables} {
		if version >= since {
			count++
		}
	}
	return count
}

func readIndexed(data []byte) (*instrumented.Profile, error) {
	file := instrumented.NewCursor(data)
	c := file.From(uint64(len(indexedMagic)))
	version, kind, flags, known := splitVersion(c.Number(8))
	if c.Failure() == nil && (!known || version < withSummary || version > withShortHashes) {
		return nil, &versionError{FormatIndexed, version}
	}
	p := &instrumented.Profile{
		Format: FormatIndexed, Version: fmt.Sprint(version), Kind: kind, Flags: flags, IndexVersion: version, IndexVersionStated: true,
	}
	c.Take(8)
	if c.Number(8) != 0 {
		c.Failf("the names are not hashed with MD5")
	}
	var offsets [vtablesAt + 1]uint64
	copy(offsets[:], c.Words(offsetCount(version)))
	skipSummary(c)
	if flags&instrumented.ContextSensitive != 0 {
		skipSummary(c)
	}
	table := file.From(offsets[tableAt])
	buckets, names := table.Number(8), table.Number(8)
	table.Has(buckets, 8)
	for names > 0 && c.Failure() == nil {
		for inBucket := c.Number(2); inBucket > 0 && names > 0 && c.Failure() == nil; inBucket-- {
			p.Functions = readEntry(c, p.Functions, version)
			names--
		}
	}
	if at := offsets[buildIDsAt]; at != 0 {
		c = file.From(at)
		p.BuildIDs = readBuildIDs(c.Part(c.Number(8), 1))
	}
	if at := offsets[vtablesAt]; at != 0 {
		c = file.From(at)
		p.VTables = instrumented.Union(nil, readNames(c.Part(c.Number(8), 1)))
	}
	if flags&instrumented.Temporal != 0 && version >= withTraces {
		readTraces(file.From(offsets[tracesAt]), p)
	}
	return p, file.Failure()
}

func skipSummary(c *instrumented.Cursor) {
	fields, cutoffs := c.Number(8), c.Number(8)
	c.Part(fields, 8)
	c.Part(cutoffs, 3*8)
}

// readEntry appends the records of one name.
func readEntry(c *instrumented.Cursor, functions []*instrumented.Function, version uint64) []*instrumented.Function {
	hash, nameSize, size := c.Number(8), c.Number(8), c.Number(8)
	name := string(c.Take(nameSize))
	if name == "" || hash != symname.GUID(name) {
		c.Failf("the name %.60q does not have the hash that it is filed under; the profile is corrupt", name)
	}
	for c = c.Part(size, 1); c.More(); {
		f := &instrumented.Function{Name: name, Hash: c.Number(8)}
		if f.Counts = c.Words(c.Number(8)); len(f.Counts) == 0 {
			c.Failf("%.60q has no counters", name)
		}
		if version >= withBitmaps {
			for _, word := range c.Words(c.Number(8)) {
				f.Bitmap = append(f.Bitmap, byte(word))
			}
		}
		f.Series = readValues(c)
		functions = append(functions, f)
	}
	return functions
}

func readTraces(c *instrumented.Cursor, p *instrumented.Profile) {
	count := c.Number(8)
	for p.TracesSeen = c.Number(8); count > 0 && c.Failure() == nil; count-- {
		p.Traces = append(p.Traces, instrumented.Trace{Weight: c.Number(8), Functions: c.Words(c.Number(8))})
	}
}
