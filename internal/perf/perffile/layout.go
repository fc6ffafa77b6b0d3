// Package perffile is the container that perf.data puts around the kernel's
// records. Start with [Writer] or [Scan].
//
// A file holds a header, each event's IDs, the attributes, the records, a table
// of feature sections, and those sections. What perf has no place for, or only
// one that a killed recorder never writes, goes among the records as a [Note].
package perffile

import "github.com/proflens/proflens/internal/perf/perfevent"

const (
	magic          = "PERFILE2"
	fileHeaderSize = 104
	pipeHeaderSize = 16
	// sectionSize is the size of an offset and a length.
	sectionSize = 16
)

// The record types that perf and simpleperf add to the kernel's.
const (
	typeAttr        perfevent.Type = 64
	typeEventType   perfevent.Type = 65
	typeTracingData perfevent.Type = 66
	typeBuildID     perfevent.Type = 67
	// TypeFinishedRound is the only one that Scan passes on; see Writer.FinishRound.
	TypeFinishedRound perfevent.Type = 68
	typeAuxtrace      perfevent.Type = 71
	typeEventUpdate   perfevent.Type = 78
	typeFeature       perfevent.Type = 80
	typeCompressed    perfevent.Type = 81
	typeCompressed2   perfevent.Type = 83
	lastPerfType      perfevent.Type = 84

	firstSimpleperfType perfevent.Type = 32769
	typeSimpleperfIDs   perfevent.Type = 32774
	lastSimpleperfType  perfevent.Type = 32778
)

// The numbers of the feature sections.
const (
	featureTracingData = 1
	featureBuildID     = 2
	featureHostname    = 3
	featureRelease     = 4
	featureArch        = 6
	featureCPUCount    = 7
	featureCPU         = 8
	featureCommand     = 11
	featureEventDesc   = 12
	featureBranchStack = 15
	featureGroups      = 17
	featureDirectory   = 24
	// lastPerfFeature also marks the end of the features in some pipes.
	lastPerfFeature = 32

	featureSimpleperfFiles  = 128
	featureSimpleperfInfo   = 129
	featureSimpleperfFiles2 = 132
	lastSimpleperfFeature   = 134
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
