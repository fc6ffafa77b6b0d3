package perffile

import (
	"fmt"
	"time"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/perf/perfevent"
)

// Limits far above what the largest machines need.
const (
	maxEvents = 1 << 16
	maxIDs    = 1 << 24
)

// eventTypeSize is the size of an event's number and name in old files.
const eventTypeSize = 72

// A File is all that a recording holds beside the kernel's records. Scan fills
// it in as it goes: an event is known before its records, the rest at the end.
type File struct {
	Description
	Order perfevent.Order
	Pipe  bool
	// Formats has an entry for each of Events, whose IDs are left out.
	Formats  []*perfevent.Format
	BuildIDs []BuildID
	Notes    []FileNote
	// Ended is when proflens finished the recording, or zero.
	Ended time.Time
	// Symbols are the tables that simpleperf stores, by path.
	Symbols     map[string]*SymbolTable
	Diagnostics diagnostic.List

	eventByID map[uint64]int
	groups    []group
	// names holds what the file calls each type and configuration of event.
	names map[eventKind]string
	// ours is set once a StartNote has been seen.
	ours                          bool
	traceBytes                    uint64
	unknownTypes, unknownFeatures map[int]int64
}

type eventKind struct {
	kind   uint32
	config uint64
}

func (f *File) cursor(b []byte) *perfevent.Cursor { return &perfevent.Cursor{Rest: b, Order: f.Order} }

// EventByID returns the position in Events of the event that has an ID.
func (f *File) EventByID(id uint64) (event int, known bool) {
	event, known = f.eventByID[id]
	// The records that perf makes up have no ID, and follow the first event.
	return event, known || id == 0
}

func (f *File) addEvent(encoded, ids []byte) error {
	if len(f.Events) == maxEvents || len(f.eventByID)+len(ids)/8 > maxIDs {
		return fmt.Errorf("the file is past the limit of %d events or %d event IDs", maxEvents, maxIDs)
	}
	for ; len(ids) >= 8; ids = ids[8:] {
		f.eventByID[f.Order.Uint64(ids)] = len(f.Events)
	}
	attr := perfevent.DecodeAttr(encoded, f.Order)
	f.Events = append(f.Events, Event{Attr: attr})
	f.Formats = append(f.Formats, perfevent.NewFormat(attr, f.Order))
	return nil
}

// addEventType takes a name from old perf's list, which does not say what type
// of event a number belongs to. Like perf, trust it only for tracepoints.
func (f *File) addEventType(entry []byte) {
	c := f.cursor(entry)
	config := c.Uint64()
	f.names[eventKind{perfevent.EventTracepoint, config}] = perfevent.CString(c.Rest)
}

// addRecord takes in a record that is not the kernel's.
func (f *File) addRecord(h perfevent.Header, record []byte) error {
	c := f.cursor(record[perfevent.HeaderSize:])
	switch h.Type {
	case typeAttr:
		sized := *c
		sized.Uint32()
		attr := c.Bytes(uint64(max(sized.Uint32(), minAttrSize)))
		if !c.Short {
			return f.addEvent(attr, c.Rest)
		}
	case typeEventType:
		note, err := decodeNote(record)
		if note == nil {
			f.addEventType(c.Rest)
		} else if err == nil {
			f.addNote(note)
		}
		return err
	case typeBuildID:
		f.addBuildIDs(f.cursor(record))
	case typeEventUpdate:
		const updateName = 2
		kind, id := c.Uint64(), c.Uint64()
		if event, known := f.eventByID[id]; known && kind == updateName {
			f.Events[event].Name = perfevent.CString(c.Rest)
		}
	case typeFeature:
		f.addFeature(int(c.Uint64()), c.Rest)
	case typeSimpleperfIDs:
		for pairs := f.cursor(c.Array(c.Uint64(), 16)); len(pairs.Rest) > 0; {
			if event, id := pairs.Uint64(), pairs.Uint64(); event < uint64(len(f.Events)) {
				f.eventByID[id] = int(event)
			}
		}
	default:
		if h.Type < typeAttr || h.Type > lastPerfType && h.Type < firstSimpleperfType || h.Type > lastSimpleperfType {
			f.unknownTypes[int(h.Type)]++
		}
	}
	if c.Short {
		return perfevent.ErrShort
	}
	return nil
}

func (f *File) addNote(note *Note) {
	if start := note.Start; start != nil {
		f.ours, f.Host, f.BranchSource, f.Unwound = true, start.Host, start.BranchSource, start.Unwound
		for i, name := range start.Events[:min(len(start.Events), len(f.Events))] {
			f.Events[i].Name = name
		}
	}
	if note.File != nil {
		f.Notes = append(f.Notes, *note.File)
	}
	if note.End != nil {
		f.Ended = note.End.Time
	}
}
