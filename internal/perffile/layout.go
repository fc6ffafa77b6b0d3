// Package perffile is the container that perf.data puts around the kernel's
// records. Start with [Writer].
//
// A file holds a header, each event's IDs, the attributes, the records, a table
// of feature sections, and those sections. What perf has no place for, or only
// one that a killed recorder never writes, goes among the records as a [Note].
package perffile

import "github.com/proflens/proflens/internal/perfevent"

const (
	magic          = "PERFILE2"
	fileHeaderSize = 104
	// sectionSize is the size of an offset and a length.
	sectionSize = 16
)

// The record types that perf adds to the kernel's.
const (
	TypeEventType     perfevent.Type = 65
	TypeFinishedRound perfevent.Type = 68
)

// The numbers of the feature sections.
const (
	featureBuildID     = 2
	featureHostname    = 3
	featureRelease     = 4
	featureArch        = 6
	featureCPUCount    = 7
	featureCPU         = 8
	featureCommand     = 11
	featureEventDesc   = 12
	featureBranchStack = 15
)

// miscBuildIDSize marks a build-ID entry that states its length.
const miscBuildIDSize = 1 << 15

// An Event is an attribute, with the IDs that its records carry.
type Event struct {
	Name string
	Attr perfevent.Attr
	// IDs has one entry for each descriptor that was opened. With several
	// events, each needs SampleIdentifier and IDs of its own.
	IDs []uint64
}

// A Host describes the recorded machine.
type Host struct {
	Name    string `json:"name,omitempty"`
	Release string `json:"release,omitempty"`
	Arch    string `json:"arch,omitempty"`
	CPU     string `json:"cpu,omitempty"`
	CPUs    int    `json:"cpus,omitempty"`
}

// A BuildID is an entry of perf's table of build IDs, which goes by path.
type BuildID struct {
	// Path is "[kernel.kallsyms]" for the kernel itself.
	Path   string
	ID     []byte
	Kernel bool
}
