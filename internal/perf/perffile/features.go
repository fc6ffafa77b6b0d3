package perffile

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/proflens/proflens/internal/perf/perfevent"
	"github.com/proflens/proflens/internal/warn"
)

// readFeatures reads the sections that follow the records.
func (f *File) readFeatures(h *header, in *input) {
	type entry struct {
		number int
		section
	}
	table, whole := in.take(uint64(sectionSize * len(h.features)))
	c := f.cursor(table)
	var entries []entry
	for _, number := range h.features {
		entries = append(entries, entry{number, readSection(c)})
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(a.offset, b.offset) })
	for _, e := range entries {
		if e.size == 0 {
			continue
		}
		var content []byte
		found := e.offset >= in.offset && e.size <= maxSection && in.skip(e.offset-in.offset)
		if found {
			content, found = in.take(e.size)
		}
		whole = whole && found
		if found {
			f.addFeature(e.number, content)
		}
	}
	if !whole {
		f.Diagnostics.Add(warn.FeaturesCutShort.New(h.data.end()))
	}
}

// peekFeatures takes the host, the build IDs and the groups ahead of their turn, which leaves any damage to be reported then.
func (f *File) peekFeatures(h *header, file io.ReaderAt) {
	early := &File{Order: f.Order, names: map[eventKind]string{}, Symbols: map[string]*SymbolTable{}, unknownFeatures: map[int]int64{}}
	start := int64(min(h.data.end(), math.MaxInt64))
	in := newInput(io.NewSectionReader(file, start, math.MaxInt64-start))
	in.offset = h.data.end()
	early.readFeatures(h, in)
	f.Host, f.BuildIDs = early.Host, early.BuildIDs
	f.shareBranchCounters(early.groups)
}

func (f *File) addFeature(number int, content []byte) {
	c := f.cursor(content)
	switch number {
	case featureTracingData:
		f.addTracepoints(c)
	case featureBuildID:
		f.addBuildIDs(c)
	case featureHostname:
		f.Host.Name = readText(c)
	case featureRelease:
		f.Host.Release = readText(c)
	case featureArch:
		f.Host.Arch = readText(c)
	case featureCPU:
		f.Host.CPU = readText(c)
	case featureCommand:
		f.Command = nil
		for count := c.Uint32(); count > 0 && !c.Short; count-- {
			f.Command = append(f.Command, readText(c))
		}
	case featureEventDesc:
		f.addEventNames(c)
	case featureGroups:
		for count := c.Uint32(); count > 0 && !c.Short; count-- {
			readText(c)
			f.groups = append(f.groups, group{uint64(c.Uint32()), uint64(c.Uint32())})
		}
		f.shareBranchCounters(f.groups)
	case featureSimpleperfInfo:
		f.addSimpleperfInfo(content)
	case featureSimpleperfFiles, featureSimpleperfFiles2:
		f.addSymbolTables(c, number)
	default:
		if number > lastPerfFeature && number < featureSimpleperfFiles || number > lastSimpleperfFeature {
			f.unknownFeatures[number]++
		}
	}
	if c.Short && len(content) > 0 {
		f.Diagnostics.Add(warn.FeatureDamaged.New(number))
	}
}

// A group is some events that follow one another, the leader first.
type group struct{ leader, size uint64 }

// shareBranchCounters follows the kernel: if one event of a group asks for perf's -j counter, all of its stacks have the counters.
func (f *File) shareBranchCounters(groups []group) {
	for _, g := range groups[:min(len(groups), len(f.Formats))] {
		if g.leader+g.size > uint64(len(f.Formats)) {
			continue
		}
		var counters uint64
		for _, format := range f.Formats[g.leader:][:g.size] {
			counters |= format.Attr.BranchSampleType & perfevent.BranchCounters
		}
		for _, format := range f.Formats[g.leader:][:g.size] {
			format.Attr.BranchSampleType |= counters
		}
	}
}

// readText reads a string that follows its padded length.
func readText(c *perfevent.Cursor) string { return perfevent.CString(c.Bytes(uint64(c.Uint32()))) }

// readCString reads a string that ends in a zero byte.
func readCString(c *perfevent.Cursor) string {
	text := perfevent.CString(c.Rest)
	c.Bytes(uint64(len(text)) + 1)
	return text
}

func (f *File) addEventNames(c *perfevent.Cursor) {
	count, attrSize := int(c.Uint32()), uint64(c.Uint32())
	for i := 0; i < count; i++ {
		c.Bytes(attrSize)
		idCount, name := uint64(c.Uint32()), readText(c)
		ids := f.cursor(c.Array(idCount, 8))
		if c.Short {
			return
		}
		if event, known := f.eventByID[ids.Uint64()]; known && !ids.Short {
			f.Events[event].Name = name
		} else if count == len(f.Events) {
			f.Events[i].Name = name
		}
	}
}

func (f *File) addBuildIDs(c *perfevent.Cursor) {
	for len(c.Rest) >= perfevent.HeaderSize {
		h := f.Order.Header(c.Rest)
		entry := f.cursor(c.Bytes(uint64(h.Size)))
		entry.Bytes(perfevent.HeaderSize + 4) // and a process ID
		id := entry.Bytes(perfevent.MaxBuildID + 4)
		if entry.Short {
			c.Short = true
			return
		}
		size := byte(perfevent.MaxBuildID)
		if h.Misc&miscBuildIDSize != 0 {
			size = min(size, id[perfevent.MaxBuildID])
		}
		mode := h.Misc & perfevent.MiscModeMask
		if mode < perfevent.MiscGuestKernel && len(bytes.Trim(id[:size], "\x00")) > 0 {
			f.BuildIDs = append(f.BuildIDs,
				BuildID{Path: perfevent.CString(entry.Rest), ID: bytes.Clone(id[:size]), Kernel: mode == perfevent.MiscKernel})
		}
	}
}

// addTracepoints finds the tracepoints' names among the formats of their payloads.
func (f *File) addTracepoints(c *perfevent.Cursor) {
	c.Bytes(10)    // magic
	readCString(c) // version
	c.Bytes(6)     // byte order, size of a long, size of a page
	for range 2 {  // the layouts of a page and of an event
		readCString(c)
		c.Bytes(c.Uint64())
	}
	readSystem := func(system string) {
		for count := c.Uint32(); count > 0 && !c.Short; count-- {
			var name string
			var id uint64
			if _, err := fmt.Fscanf(bytes.NewReader(c.Bytes(c.Uint64())), "name: %s\nID: %d", &name, &id); err == nil {
				f.names[eventKind{perfevent.EventTracepoint, id}] = system + ":" + name
			}
		}
	}
	readSystem("ftrace")
	for count := c.Uint32(); count > 0 && !c.Short; count-- {
		readSystem(readCString(c))
	}
}
