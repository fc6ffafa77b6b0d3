package profile

// A Trait is something that a profile has, and that its samples do not show.
// Ask [Profile.Has] for it, and leave [Profile.Format] to messages.
type Trait uint

const (
	// KernelRecords means that the file holds the kernel's own records, so perf can read it too.
	KernelRecords Trait = 1 << iota
	// ReportRows means that the samples are the rows of a report, which another tool has named and summed.
	ReportRows
	// InexactAddresses means that an address may point into an instruction, and not at its start.
	InexactAddresses
	// ProgramFirst means that the first mapping is the program.
	ProgramFirst
	// EventColumns means that the events are columns of the same records, so each carries all the samples.
	EventColumns
	// CompilerInput means that a compiler or a binary optimizer reads the file as it is.
	CompilerInput
	// BOLTNames means that symbols are spelled as BOLT does: "name/file/1" if local, "name@PLT" for a stub.
	BOLTNames
	// GCCCutoffs means that counts are hot or cold by GCC's rules, and not by LLVM's percentiles.
	GCCCutoffs
)

// A table, and not a field, so that a Profile that a caller made has them too.
var traitsByFormat = map[string]Trait{
	"perf.data":   KernelRecords,
	"perf report": ReportRows,
	"pprof":       InexactAddresses | ProgramFirst | EventColumns | CompilerInput,
	"gcc-afdo":    GCCCutoffs,
	"bolt-fdata":  CompilerInput | BOLTNames,
}

// Has reports whether the profile has a trait, or all of several that are joined by |.
func (p *Profile) Has(trait Trait) bool {
	has := traitsByFormat[p.Format]
	if p.Feedback != nil || p.Counters != nil {
		has |= CompilerInput
	}
	return has&trait == trait
}
