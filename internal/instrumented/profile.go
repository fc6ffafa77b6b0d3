// Package instrumented is the model of the profiles that an instrumented build
// writes: exact counters, by function. It knows no file format.
//
// Start with [Profile]. Packages profdata and gcda hold LLVM's and GCC's
// formats, and countfile opens either.
package instrumented

import (
	"math"
	"slices"
)

// A Kind says which part of which compiler placed the counters.
type Kind string

// The kinds. Counters of one kind mean nothing to the reader of another.
const (
	Frontend Kind = "front-end"
	IR       Kind = "IR"
	Arcs     Kind = "arcs"
)

// Flags say how LLVM instrumented. They are the high bits of its version word.
type Flags uint64

// The flags.
const (
	LoopEntries      Flags = 1 << 55
	ContextSensitive Flags = 1 << 57
	EntryFirst       Flags = 1 << 58
	Coverage         Flags = 1 << 60
	EntryOnly        Flags = 1 << 61
	MemProf          Flags = 1 << 62
	Temporal         Flags = 1 << 63

	// Placement are the flags that change what a counter counts.
	Placement = LoopEntries | EntryFirst | Coverage | EntryOnly
)

// Names lists the flags that are set.
func (f Flags) Names() []string {
	names := []string{}
	for flag, name := range map[Flags]string{
		LoopEntries: "loop entries", ContextSensitive: "context-sensitive", EntryFirst: "entry first", Coverage: "coverage only",
		EntryOnly: "function entries only", MemProf: "heap profile", Temporal: "temporal traces",
	} {
		if f&flag != 0 {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// A Profile holds the counters of a program.
type Profile struct {
	// Format names the kind of file that was read, and Version its version.
	Format, Version string
	Kind            Kind
	Functions       []*Function

	// The rest is LLVM's, but for Objects.
	Flags Flags
	// IndexVersion is that of the indexed form that the compiler reads. It is
	// only the least that will do, unless IndexVersionStated.
	IndexVersion       uint64
	IndexVersionStated bool
	BuildIDs, VTables  []string
	// Traces are a sample of the TracesSeen orders in which functions first ran.
	Traces     []Trace
	TracesSeen uint64

	// Objects are GCC's files, by their path within the directory. A lone file's path is empty.
	Objects map[string]Object
}

// A Trace lists the hashes of functions' names.
type Trace struct {
	Weight    uint64
	Functions []uint64
}

// An Object is the header of one of GCC's files.
type Object struct {
	Version, Stamp, Checksum uint32
	BigEndian                bool
	// SumMax adds up, over the Runs, the largest counter in the whole program.
	Runs, SumMax uint64
	// Slots counts the functions, with those that the linker took from another object.
	Slots int
}

// A Function holds the counters of one function.
type Function struct {
	// Name is the linkage name, after "FILE;" or "FILE:" if the function is local. GCC's may be unknown.
	Name string
	// Hash is of the control flow. A compiler ignores a record whose hash is not its own.
	Hash uint64
	// Counts are of edges, or for the front end of regions. The compiler derives the other edges' counts.
	Counts []uint64
	Series []Series
	// Bitmap holds the outcomes that MC/DC coverage saw.
	Bitmap []byte

	// Object, Slot and ID say where GCC keeps the function, and what it calls it.
	Object string
	Slot   int
	ID     uint32
	// Inferred is set when only ID, which is a hash of the name, vouches for Name.
	Inferred bool
}

// A Series is the value profile of one kind in a function: Sites, or else Values.
type Series struct {
	// Kind is the format's own number.
	Kind   uint32
	Rule   Rule
	Values []uint64
	Sites  []Site
}

// A Rule says how the Values of two runs combine.
type Rule uint8

// The rules.
const (
	Added Rule = iota
	Ored
	// Earliest keeps the least value above 0.
	Earliest
)

// A Site holds the values seen at one place, such as the targets of a call.
type Site struct {
	Values []Value
	// Total counts the values that were not kept too, and Full says that some were evicted. Only GCC has them.
	Total uint64
	Full  bool
}

// A Value is a size, or the hash of a target's name, with how often it was seen.
type Value struct{ Value, Count uint64 }

// The first counts by which llvm-profdata calls a function hot or warm, in place of its counters.
const (
	MarkedHot  = math.MaxUint64
	MarkedWarm = math.MaxUint64 - 1
)

// Marked reports whether the function has a mark in place of counts.
func (f *Function) Marked() bool { return len(f.Counts) > 0 && f.Counts[0] >= MarkedWarm }

// Counted returns the counts, or none for a marked function.
func (f *Function) Counted() []uint64 {
	if f.Marked() {
		return nil
	}
	return f.Counts
}

// Weight is the sum of the counts. No block of the function ran more often.
func (f *Function) Weight() (sum uint64) {
	for _, count := range f.Counted() {
		sum = min(sum+min(count, MaxCount), MaxCount)
	}
	return sum
}

// Largest is the largest count. Some block of the function ran at least as often.
func (f *Function) Largest() (largest uint64) {
	for _, count := range f.Counted() {
		largest = max(largest, count)
	}
	return largest
}

// AfterInlining reports whether a record is from the second, context-sensitive instrumentation.
func (p *Profile) AfterInlining(f *Function) bool { return p.Kind == IR && f.Hash>>60&1 != 0 }

// Layer returns the records from before inlining, or from after.
func (p *Profile) Layer(afterInlining bool) []*Function {
	return slices.DeleteFunc(slices.Clone(p.Functions), func(f *Function) bool { return p.AfterInlining(f) != afterInlining })
}

// FirstLayer returns the records from before inlining, unless there are only others.
func (p *Profile) FirstLayer() []*Function {
	if layer := p.Layer(false); len(layer) > 0 {
		return layer
	}
	return p.Functions
}

// Total is the sum of the functions' weights.
func (p *Profile) Total() (total float64) {
	for _, f := range p.Functions {
		total += float64(f.Weight())
	}
	return total
}

// Largest is the largest count.
func (p *Profile) Largest() (largest uint64) {
	for _, f := range p.Functions {
		largest = max(largest, f.Largest())
	}
	return largest
}

// Runs returns the most runs, and the largest SumMax, of any of GCC's files.
func (p *Profile) Runs() (runs, sumMax uint64) {
	for _, object := range p.Objects {
		runs, sumMax = max(runs, object.Runs), max(sumMax, object.SumMax)
	}
	return runs, sumMax
}

// IsDirectory reports whether the profile is a directory of files.
func (p *Profile) IsDirectory() bool {
	_, lone := p.Objects[""]
	return len(p.Objects) > 0 && !lone
}
