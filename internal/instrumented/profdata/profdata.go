// Package profdata reads and writes LLVM's instrumented profiles, which clang
// takes with -fprofile-use and rustc with -Cprofile-use.
//
// [Read] takes the raw, indexed and text forms. [WriteIndexed] and [WriteText] write the last two.
package profdata

import (
	"bytes"
	"errors"
	"io"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/feedback"
	"github.com/proflens/proflens/internal/instrumented"
)

// The values of Profile.Format.
const (
	FormatIndexed = "llvm-profdata"
	FormatText    = "llvm-proftext"
	FormatRaw     = "llvm-profraw"
)

const (
	indexedMagic = "\xfflprofi\x81"

	irFlag = 1 << 56
	// correlatedFlag marks a raw profile whose names and hashes stayed in the debug information.
	correlatedFlag = 1 << 59
	knownFlags     = instrumented.Placement | instrumented.ContextSensitive | instrumented.MemProf | instrumented.Temporal
)

// The kinds of value profile.
const (
	callTargets = iota
	memorySizes
	vtableTargets
	valueKinds
)

// MostValues is how many values a site holds.
const MostValues = 255

// Detect reports whether head is the start of an instrumented profile.
func Detect(head []byte) bool { return isBinary(head) || isText(head) }

func isBinary(head []byte) bool {
	_, raw := rawMagics[string(head[:min(len(head), 8)])]
	return raw || IsIndexed(head)
}

// IsIndexed reports whether head is the start of the indexed form.
func IsIndexed(head []byte) bool { return bytes.HasPrefix(head, []byte(indexedMagic)) }

// Read reads a profile. For a version that it does not know, it asks the installed llvm-profdata.
func Read(r io.Reader) (*instrumented.Profile, diagnostic.List, error) {
	data, err := feedback.ReadAll(r)
	if err != nil {
		return nil, nil, err
	}
	p, err := parse(data)
	if unknown, ok := errors.AsType[*versionError](err); ok {
		return convert(data, unknown)
	}
	return p, nil, err
}

func parse(data []byte) (*instrumented.Profile, error) {
	switch {
	case IsIndexed(data):
		return readIndexed(data)
	case isBinary(data):
		return readRaw(data)
	}
	return readText(bytes.NewReader(data))
}

// splitVersion takes a version word apart. known is false if it has a flag of a newer LLVM.
func splitVersion(word uint64) (version uint64, kind instrumented.Kind, flags instrumented.Flags, known bool) {
	kind, flags = instrumented.Frontend, instrumented.Flags(word>>32<<32)&^(irFlag|correlatedFlag)
	if word&irFlag != 0 {
		kind = instrumented.IR
	}
	return uint64(uint32(word)), kind, flags, flags&^knownFlags == 0
}

// Summarize computes the summary of some records, as LLVM does. MaxHead is the largest first count.
func Summarize(functions []*instrumented.Function) feedback.Summary {
	var counts []uint64
	var counted, maxFirst uint64
	for _, f := range functions {
		if len(f.Counted()) > 0 {
			counts, counted, maxFirst = append(counts, f.Counts...), counted+1, max(maxFirst, f.Counts[0])
		}
	}
	summary := feedback.SummarizeCounts(counts)
	summary.Functions, summary.MaxHead = counted, maxFirst
	return summary
}
