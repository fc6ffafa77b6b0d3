package profdata

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/instrumented"
	"github.com/proflens/proflens/internal/warn"
)

// IndexVersion is the version in which a profile is written. A compiler refuses
// one newer than its own, and the front end chooses its hash function by it.
func IndexVersion(p *instrumented.Profile) uint64 {
	version := cmp.Or(p.IndexVersion, withLogicalCounts)
	if p.Flags&instrumented.Temporal != 0 {
		version = max(version, withTraces)
	}
	for _, f := range p.Functions {
		if len(f.Bitmap) > 0 && p.IndexVersion < withBitmaps || len(f.Series) > 0 && f.Series[len(f.Series)-1].Kind == vtableTargets {
			version = max(version, withVTables)
		}
	}
	if couldBeNewest := p.IndexVersion == 0 || p.IndexVersion == withVTables; couldBeNewest && !p.IndexVersionStated && hasShortHashes(p) {
		return withShortHashes
	}
	return version
}

// hasShortHashes reports whether the hashes look like clang 22's, which shares its raw version with
// 19 to 21. It cuts the MD5 of a large function to 60 bits. A small function's hash is the same in all.
func hasShortHashes(p *instrumented.Profile) bool {
	const mostCountersOfSmall = 11
	return p.Kind == instrumented.Frontend &&
		!slices.ContainsFunc(p.Functions, func(f *instrumented.Function) bool { return f.Hash>>60 != 0 }) &&
		slices.ContainsFunc(p.Functions, func(f *instrumented.Function) bool {
			return len(f.Counts) > mostCountersOfSmall || !isPacked(f.Hash)
		})
}

// isPacked reports whether a hash could be a list of kinds of statement, of 6 bits each.
func isPacked(hash uint64) bool {
	const lastKind = 34
	for ; hash != 0; hash >>= 6 {
		if kind := hash & 63; kind == 0 || kind > lastKind {
			return false
		}
	}
	return true
}

// CheckIndexed says what [WriteIndexed] would lose or has to choose, or why it would fail.
func CheckIndexed(p *instrumented.Profile) (diagnostics diagnostic.List, err error) {
	version := IndexVersion(p)
	if !p.IndexVersionStated && p.Kind == instrumented.Frontend {
		diagnostics.Add(warn.IndexVersionChosen.New(version))
	}
	if len(p.BuildIDs) > 0 && version < withBuildIDs {
		diagnostics.Add(warn.CountersLeftOut.New("the build IDs, which no compiler reads", "this version of the indexed form"))
	}
	return diagnostics, checkWritable(p)
}

func checkWritable(p *instrumented.Profile) error {
	if p.Flags&instrumented.MemProf != 0 {
		return errors.New("the profile holds a heap profile (MemProf), which cannot be carried over; " +
			"use the profile from before that was merged in, and add it to the result with llvm-profdata merge")
	}
	return nil
}

// WriteIndexed writes the form that compilers read.
func WriteIndexed(w io.Writer, p *instrumented.Profile) error {
	if err := checkWritable(p); err != nil {
		return err
	}
	version := IndexVersion(p)
	word := version | uint64(p.Flags)
	if p.Kind == instrumented.IR {
		word |= irFlag
	}
	out := appendWords([]byte(indexedMagic), word, 0, 0)
	header := len(out)
	out = appendWords(out, make([]uint64, offsetCount(version))...)
	mark := func(which int) { binary.LittleEndian.PutUint64(out[header+8*which:], uint64(len(out))) }

	out = appendSummary(out, p.Layer(false))
	if p.Flags&instrumented.ContextSensitive != 0 {
		out = appendSummary(out, p.Layer(true))
	}
	buckets, names := fillBuckets(p.Functions)
	offsets := make([]uint64, len(buckets))
	for i, bucket := range buckets {
		if len(bucket) > math.MaxUint16 {
			return errors.New("too many names have one hash")
		} else if len(bucket) > 0 {
			offsets[i] = uint64(len(out))
			out = binary.LittleEndian.AppendUint16(out, uint16(len(bucket)))
		}
		for _, records := range bucket {
			out = appendEntry(out, records, version)
		}
	}
	out = pad(out, len(out))
	mark(tableAt)
	out = appendWords(appendWords(out, uint64(len(buckets)), names), offsets...)
	if version >= withBuildIDs {
		mark(buildIDsAt)
		out = appendSection(out, packBuildIDs(p.BuildIDs))
	}
	if version >= withVTables {
		mark(vtablesAt)
		out = appendSection(out, packNames(p.VTables))
	}
	if p.Flags&instrumented.Temporal != 0 {
		mark(tracesAt)
		out = appendWords(out, uint64(len(p.Traces)), p.TracesSeen)
		for _, trace := range p.Traces {
			out = appendWords(appendWords(out, trace.Weight, uint64(len(trace.Functions))), trace.Functions...)
		}
	}
	_, err := w.Write(out)
	return err
}

func appendSection(out, content []byte) []byte {
	return pad(append(appendWords(out, uint64(len(content))), content...), len(content))
}

func appendSummary(out []byte, functions []*instrumented.Function) []byte {
	var maxInner uint64
	for _, f := range functions {
		if len(f.Counted()) > 1 {
			maxInner = max(maxInner, slices.Max(f.Counts[1:]))
		}
	}
	s := Summarize(functions)
	fields := []uint64{s.Functions, s.Counts, s.MaxHead, s.MaxCount, maxInner, s.Total}
	out = appendWords(appendWords(out, uint64(len(fields)), uint64(len(s.Cutoffs))), fields...)
	for _, cutoff := range s.Cutoffs {
		out = appendWords(out, cutoff.PerMillion, cutoff.MinCount, cutoff.Counts)
	}
	return out
}

func sorted(functions []*instrumented.Function) []*instrumented.Function {
	return slices.SortedFunc(slices.Values(functions), func(a, b *instrumented.Function) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), cmp.Compare(a.Hash, b.Hash))
	})
}

// fillBuckets makes a hash table, each of whose entries is the records of one name.
func fillBuckets(functions []*instrumented.Function) (buckets [][][]*instrumented.Function, names uint64) {
	buckets = make([][][]*instrumented.Function, 1<<bits.Len(uint(len(functions)*4/3)))
	for rest := sorted(functions); len(rest) > 0; names++ {
		n := 1
		for n < len(rest) && rest[n].Name == rest[0].Name {
			n++
		}
		i := symname.GUID(rest[0].Name) % uint64(len(buckets))
		buckets[i], rest = append(buckets[i], rest[:n]), rest[n:]
	}
	return buckets, names
}

func appendEntry(out []byte, records []*instrumented.Function, version uint64) []byte {
	var data []byte
	for _, f := range records {
		data = appendWords(appendWords(data, f.Hash, uint64(len(f.Counts))), f.Counts...)
		if version >= withBitmaps {
			data = appendWords(data, uint64(len(f.Bitmap)))
			for _, outcomes := range f.Bitmap {
				data = appendWords(data, uint64(outcomes))
			}
		}
		data = appendValues(data, f.Series)
	}
	name := records[0].Name
	return append(append(appendWords(out, symname.GUID(name), uint64(len(name)), uint64(len(data))), name...), data...)
}
