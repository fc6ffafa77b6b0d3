package perffile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"

	"github.com/proflens/proflens/internal/perf/perfevent"
)

// A Note is what proflens adds to a recording. It travels in a record of
// typeEventType, which perf retired and skips in silence, where it would stop
// at an unknown type. The record holds noteMark, a JSON object, and at least
// one zero byte.
//
// Files keep this form for ever: add keys, but never change one. A reader
// ignores the keys that it does not know.
type Note struct {
	// Start is the first record of a file, and End the last of a finished one.
	Start *StartNote `json:"start,omitempty"`
	File  *FileNote  `json:"file,omitempty"`
	End   *EndNote   `json:"end,omitempty"`
}

// A StartNote describes a recording, so that one without feature sections
// loses nothing.
type StartNote struct {
	// Events names the attributes, in order.
	Events []string `json:"events"`
	Host   Host     `json:"host"`
	// BranchSource is "hardware", "software", or empty without branch stacks.
	BranchSource string `json:"branch_source,omitempty"`
	// Unwound says that the recorder made the call chains. A broken one then ends
	// in a word below 256, the unwinder's reason, which perf shows as an unknown
	// caller. A repeated marker precedes an address that follows no call.
	Unwound bool `json:"unwound,omitempty"`
}

// A FileNote says what a file held when it was mapped. It applies to the MMAP2
// records with its device and inode or, where they hold a build ID instead,
// with its path and build ID. Of several notes, wherever they stand in the
// recording, the last whose Since is no later than the record applies.
type FileNote struct {
	Path  string `json:"path"`
	Major uint32 `json:"major,omitempty"`
	Minor uint32 `json:"minor,omitempty"`
	Inode uint64 `json:"inode,omitempty"`
	// Since is on the clock of the records.
	Since uint64 `json:"since,omitempty"`
	// BuildID is in lower-case hex, and Fingerprint is the build-ID cache's.
	// Each is empty if the file has none or could not be read.
	BuildID     string `json:"build_id,omitempty"`
	Fingerprint string `json:"fingerprint,omitempty"`
}

// An EndNote says that the recorder finished.
type EndNote struct {
	Time time.Time `json:"time"`
}

const (
	// noteMark stands where the retired record had an event's number.
	noteMark = "PROFLENS"
	// minNoteSize is the size of the retired record.
	minNoteSize = 80
)

func (n Note) record() ([]byte, error) {
	text, err := json.Marshal(n)
	if err != nil {
		return nil, err
	}
	b := perfevent.AppendString(perfevent.BeginRecord(nil, typeEventType, 0), noteMark+string(text))
	if len(b) > perfevent.MaxRecordSize {
		return nil, fmt.Errorf("a note of %d bytes does not fit in a record", len(b))
	}
	return perfevent.EndRecord(append(b, make([]byte, max(0, minNoteSize-len(b)))...), 0), nil
}

// decodeNote decodes a record of typeEventType. It returns nil for one of perf's own.
func decodeNote(record []byte) (*Note, error) {
	text, ours := bytes.CutPrefix(record[perfevent.HeaderSize:], []byte(noteMark))
	if !ours {
		return nil, nil
	}
	note := new(Note)
	return note, json.Unmarshal(bytes.TrimRight(text, "\x00"), note)
}
