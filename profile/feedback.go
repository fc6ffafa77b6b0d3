package profile

// Feedback is a compiler's sample profile, as LLVM and GCC read them: counts
// by source line, nested as the profiled build was inlined.
type Feedback struct {
	Functions []*Function
	// ContextSensitive is set when Functions are told apart by their Callers.
	ContextSensitive bool
	// Probes is set when Line.Offset holds pseudo-probe numbers.
	Probes bool
	// FlowSensitive is set when discriminators use LLVM's flow-sensitive encoding.
	FlowSensitive bool
	// HashedNames is set when each name is an MD5 hash, written in decimal.
	HashedNames bool
	// UniqueNames is set when the names of static functions carry a ".__uniq."
	// suffix. It matters with HashedNames, which hides the suffix.
	UniqueNames bool
	// PreInlined is set when Attributes hold the decisions of LLVM's pre-inliner.
	PreInlined bool
	// Partial is set when a function that is absent must not be taken for cold.
	Partial bool
	// Symbols lists the functions of the profiled binary, sampled or not, if known.
	Symbols []string
}

// A Function is the profile of one function, or of one inlined copy of it.
type Function struct {
	// Name is the linkage name.
	Name string
	// File is the source file, which only version 3 of GCC's format holds.
	File string
	// Callers is the calling context, outermost first, in a context-sensitive profile.
	Callers []Caller
	// Total is the weight of the body with all that was inlined into it, and
	// Head the number of entries.
	Total, Head uint64
	// Body is sorted by line, and Inlined by line and then name.
	Body    []LineCount
	Inlined []InlinedCall
	// Checksum and Attributes are LLVM's function metadata, or 0.
	Checksum   uint64
	Attributes uint32
}

// A Line is a position relative to the line that declares its function.
type Line struct {
	Offset, Discriminator uint32
}

// A LineCount is how often a line ran, and what it called.
type LineCount struct {
	Line
	Count   uint64
	Targets []CallTarget
}

// A CallTarget is a function that was called and not inlined.
type CallTarget struct {
	Name  string
	Count uint64
}

// An InlinedCall is a callee that was inlined at a line.
type InlinedCall struct {
	Line
	Callee *Function
}

// A Caller is one frame of a calling context.
type Caller struct {
	Name string
	Line
}
