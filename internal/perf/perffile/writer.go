package perffile

import (
	"cmp"
	"io"
	"io/fs"
	"time"

	"github.com/proflens/proflens/internal/perf/perfevent"
)

// flushSize is how many bytes a Writer gathers before it writes unasked.
const flushSize = 256 << 10

// A Description is what is known of a recording when it starts.
type Description struct {
	Events []Event
	Host   Host
	// Command is the recorder's own command line.
	Command []string
	// BranchSource is "hardware", "software", or empty without branch stacks.
	BranchSource string
	// Unwound is as in StartNote.
	Unwound bool
}

// A Writer writes a perf.data file as it is recorded. After each Flush the
// file is valid for perf too, and lacks only its feature sections.
//
// Its first error is final: later calls return it and leave the file alone.
// A Writer is not safe for concurrent use.
type Writer struct {
	file        io.WriterAt
	description Description
	buildIDs    []BuildID

	attrsAt, dataAt, dataEnd uint64
	pending                  []byte
	err                      error
}

// NewWriter starts a recording in an empty file.
func NewWriter(file io.WriterAt, d Description) (*Writer, error) {
	w := &Writer{file: file, description: d}
	var ids, attrs []byte
	start := StartNote{Host: d.Host, BranchSource: d.BranchSource, Unwound: d.Unwound}
	for _, event := range d.Events {
		attrs = perfevent.AppendWords(event.Attr.Append(attrs), fileHeaderSize+uint64(len(ids)), 8*uint64(len(event.IDs)))
		ids = perfevent.AppendWords(ids, event.IDs...)
		start.Events = append(start.Events, event.Name)
	}
	w.attrsAt = fileHeaderSize + uint64(len(ids))
	w.dataAt = w.attrsAt + uint64(len(attrs))
	w.dataEnd = w.dataAt
	w.writeAt(append(ids, attrs...), fileHeaderSize)
	w.note(Note{Start: &start})
	return w, w.Flush()
}

// Write appends whole little-endian records, as the kernel or package
// perfevent made them.
func (w *Writer) Write(records []byte) (int, error) {
	if w.err == nil {
		w.pending = append(w.pending, records...)
	}
	if w.err != nil || len(w.pending) >= flushSize && w.Flush() != nil {
		return 0, w.err
	}
	return len(records), nil
}

// FinishRound says that every ring buffer has been drained once more. Readers
// need it to put records in order without holding them all: no record may be
// older than the newest one of the round before the last.
func (w *Writer) FinishRound() error {
	_, err := w.Write(perfevent.EndRecord(perfevent.BeginRecord(nil, TypeFinishedRound, 0), 0))
	return err
}

// NoteFile stores what a mapped file holds. Call it for each new file, and
// again whenever one is mapped with other content.
func (w *Writer) NoteFile(file FileNote) error {
	w.note(Note{File: &file})
	return w.err
}

// AddBuildID adds an entry to the table that Close writes for perf. Without
// one perf does not look in its build-ID cache.
func (w *Writer) AddBuildID(entry BuildID) { w.buildIDs = append(w.buildIDs, entry) }

// Flush writes the gathered records, and then a header that covers them.
func (w *Writer) Flush() error {
	if w.err != nil || len(w.pending) == 0 {
		return w.err
	}
	n, err := w.file.WriteAt(w.pending, int64(w.dataEnd))
	if err != nil {
		n = w.wholeRecords(n)
	}
	w.dataEnd += uint64(n)
	w.pending = w.pending[:0]
	w.writeHeader(0) // it needs no new space, so it works on a full disk
	w.err = cmp.Or(err, w.err)
	return w.err
}

// wholeRecords returns the size of the pending records that a failed write got through.
func (w *Writer) wholeRecords(written int) (size int) {
	if file, ok := w.file.(fs.File); ok {
		// An os.File does not count the part of a write that succeeded.
		if info, err := file.Stat(); err == nil {
			written = int(min(info.Size()-int64(w.dataEnd), int64(len(w.pending))))
		}
	}
	for size+perfevent.HeaderSize <= written {
		next := int(perfevent.LittleEndian.Header(w.pending[size:]).Size)
		if next == 0 || size+next > written {
			break
		}
		size += next
	}
	return size
}

// Close finishes the recording. It does not close the file.
func (w *Writer) Close() error {
	w.note(Note{End: &EndNote{Time: time.Now().UTC()}})
	if err := w.Flush(); err != nil {
		return err
	}
	features := w.features()
	var present uint64
	var table, sections []byte
	sectionsAt := w.dataEnd + uint64(sectionSize*len(features))
	for _, feature := range features {
		present |= 1 << feature.number
		table = perfevent.AppendWords(table, sectionsAt+uint64(len(sections)), uint64(len(feature.content)))
		sections = append(sections, feature.content...)
	}
	w.writeAt(append(table, sections...), w.dataEnd)
	w.writeHeader(present)
	return w.err
}

func (w *Writer) note(n Note) {
	record, err := n.record()
	if w.err == nil {
		w.pending, w.err = append(w.pending, record...), err
	}
}

func (w *Writer) writeHeader(features uint64) {
	w.writeAt(perfevent.AppendWords([]byte(magic), fileHeaderSize, perfevent.AttrSize+sectionSize,
		w.attrsAt, w.dataAt-w.attrsAt, w.dataAt, w.dataEnd-w.dataAt, 0, 0, features, 0, 0, 0), 0)
}

func (w *Writer) writeAt(b []byte, offset uint64) {
	if w.err == nil {
		_, w.err = w.file.WriteAt(b, int64(offset))
	}
}
