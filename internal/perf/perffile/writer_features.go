package perffile

import (
	"encoding/binary"
	"math"

	"github.com/proflens/proflens/internal/perf/perfevent"
)

type feature struct {
	number  int
	content []byte
}

// features encodes the feature sections, in the order of their numbers.
func (w *Writer) features() []feature {
	d := &w.description
	command := appendCounts(nil, len(d.Command))
	for _, arg := range d.Command {
		command = appendText(command, arg)
	}
	events := appendCounts(nil, len(d.Events), perfevent.AttrSize)
	for _, event := range d.Events {
		events = appendCounts(event.Attr.Append(events), len(event.IDs))
		events = perfevent.AppendWords(appendText(events, event.Name), event.IDs...)
	}

	var features []feature
	add := func(number int, known bool, content []byte) {
		if known {
			features = append(features, feature{number, content})
		}
	}
	add(featureBuildID, len(w.buildIDs) > 0, encodeBuildIDs(w.buildIDs))
	add(featureHostname, d.Host.Name != "", appendText(nil, d.Host.Name))
	add(featureRelease, d.Host.Release != "", appendText(nil, d.Host.Release))
	add(featureArch, d.Host.Arch != "", appendText(nil, d.Host.Arch))
	add(featureCPUCount, d.Host.CPUs > 0, appendCounts(nil, d.Host.CPUs, d.Host.CPUs))
	add(featureCPU, d.Host.CPU != "", appendText(nil, d.Host.CPU))
	add(featureCommand, len(d.Command) > 0, command)
	add(featureEventDesc, true, events)
	add(featureBranchStack, d.BranchSource != "", nil)
	return features
}

func encodeBuildIDs(entries []BuildID) []byte {
	var b []byte
	for _, entry := range entries {
		start, misc := len(b), uint16(perfevent.MiscUser)
		if entry.Kernel {
			misc = perfevent.MiscKernel
		}
		var id [perfevent.MaxBuildID + 4]byte
		id[perfevent.MaxBuildID] = byte(copy(id[:perfevent.MaxBuildID], entry.ID))
		const hostMachine = math.MaxUint32
		b = binary.LittleEndian.AppendUint32(perfevent.BeginRecord(b, 0, misc|miscBuildIDSize), hostMachine)
		b = perfevent.EndRecord(perfevent.AppendString(append(b, id[:]...), entry.Path), start)
	}
	return b
}

func appendCounts(b []byte, counts ...int) []byte {
	for _, count := range counts {
		b = binary.LittleEndian.AppendUint32(b, uint32(count))
	}
	return b
}

// appendText appends a string as feature sections hold it, after its padded length.
func appendText(b []byte, text string) []byte {
	padded := perfevent.AppendString(nil, text)
	return append(appendCounts(b, len(padded)), padded...)
}
