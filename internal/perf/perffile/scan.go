package perffile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/proflens/proflens/internal/perf/perfevent"
	"github.com/proflens/proflens/internal/stream/spool"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
)

// A Visitor is given a recording's records, which are valid only during the call.
type Visitor struct {
	// Record takes each of the kernel's records, and the end of each round.
	Record func(t perfevent.Type, record []byte) error
	// Run, if set, is offered the bytes that follow a sample. It returns the
	// size of the whole records that it took in place of Record.
	Run func(records []byte) int
	// NeedsFeatures, if set, is asked once the events are known whether the host
	// and the build IDs, which a file holds last, must come before the records.
	NeedsFeatures func() bool
}

// Scan reads a recording in file or pipe mode, in one pass, into an empty File.
// A recording that was cut short is no error: it gets a warning. parts are the
// files in which perf record --threads has left the samples.
func Scan(r io.Reader, f *File, visit Visitor, parts ...io.Reader) error {
	var file io.ReaderAt
	if section := spool.InPlace(r); section != nil {
		file = section
	}
	in := newInput(r)
	h, err := peekHeader(in)
	if err != nil {
		return err
	}
	if slices.Contains(h.features, featureDirectory) && len(parts) == 0 {
		return errors.New("perf record --threads left the samples in the files data.0, data.1 and so on; name their directory")
	}
	*f = File{Order: h.order, Pipe: h.pipe, eventByID: map[uint64]int{}, names: map[eventKind]string{},
		Symbols: map[string]*SymbolTable{}, unknownTypes: map[int]int64{}, unknownFeatures: map[int]int64{}}
	var start []byte
	switch {
	case h.pipe:
		h.data.offset = pipeHeaderSize
	case file != nil:
		err = f.readEvents(h, file)
	case h.eventsComeFirst():
		start, _ = in.take(h.data.offset)
		err = f.readEvents(h, bytes.NewReader(start))
	}
	if err != nil {
		return cmp.Or(in.failure(), err)
	}
	featuresFirst := !h.pipe && visit.NeedsFeatures != nil && visit.NeedsFeatures()
	if file == nil && !h.pipe && (featuresFirst || !h.eventsComeFirst()) {
		whole, err := spool.Open(io.MultiReader(bytes.NewReader(start), bytes.NewReader(in.unread), r))
		if err != nil {
			return err
		}
		defer whole.Close()
		return Scan(whole.Reader(), f, visit, parts...)
	}
	if featuresFirst && h.data.size > 0 {
		f.peekFeatures(h, file)
	}
	if !in.skip(h.data.offset - in.offset) {
		return cmp.Or(in.failure(),
			fmt.Errorf("offset %d: the file ends before its records, which should start at %d", in.offset, h.data.offset))
	}
	if err := f.scanData(h, in, visit); err != nil {
		return err
	}
	err = f.mergeParts(parts, visit)
	f.warnOfSkipped()
	return err
}

func (f *File) scanData(h *header, in *input, visit Visitor) error {
	s := &stream{file: f, in: in, visit: visit, end: h.data.end()}
	unfinished := !h.pipe && h.data.size == 0
	if h.pipe || unfinished {
		s.end = math.MaxUint64
	}
	err := s.run()
	if err == nil && f.ours && f.Ended.IsZero() && len(h.features) == 0 {
		// Our recorder was killed, perhaps between writing records and counting them.
		s.end, unfinished = math.MaxUint64, true
		err = s.run()
	}
	var broken *framingError
	switch {
	case in.failure() != nil:
		return in.failure()
	case len(f.Events) == 0:
		return cmp.Or(err, fmt.Errorf("offset %d: the recording ends before it describes any event", in.offset))
	case err != nil && !errors.As(err, &broken):
		return err
	case unfinished:
		f.Diagnostics.Add(warn.RecordingUnfinished.New(s.wholeTo))
	case err == nil && in.offset < s.end && !h.pipe, err == nil && errors.Is(in.err, io.ErrUnexpectedEOF), err != nil && broken.cutShort:
		f.Diagnostics.Add(warn.RecordingCutShort.New(s.wholeTo))
	case err != nil && h.pipe && isClosingText(in):
		f.Diagnostics.Add(warn.TrailingText.New(s.wholeTo))
	case err != nil:
		return err
	case !h.pipe:
		f.readFeatures(h, in)
	}
	in.skip(math.MaxUint64) // a checksum may follow, and a writer may be waiting
	f.nameEvents()
	return in.failure()
}

// isClosingText reports whether the rest is a little text, as when perf's
// standard error went into the same pipe.
func isClosingText(in *input) bool {
	return !in.fill(bufferSize) && !slices.ContainsFunc(in.unread, func(b byte) bool { return b < '\t' })
}

func (f *File) warnOfSkipped() {
	if f.traceBytes > 0 {
		f.Diagnostics.Add(warn.HardwareTraceSkipped.New(words.Count(f.traceBytes, "byte")))
	}
	summarize := func(counts map[int]int64) (total int64, list string) {
		var numbers []string
		for _, number := range slices.Sorted(maps.Keys(counts)) {
			total, numbers = total+counts[number], append(numbers, strconv.Itoa(number))
		}
		return total, words.List(numbers, 8)
	}
	if total, list := summarize(f.unknownTypes); total > 0 {
		f.Diagnostics.Add(warn.UnknownRecords.New(words.Count(total, "record"), list))
	}
	if total, list := summarize(f.unknownFeatures); total > 0 {
		f.Diagnostics.Add(warn.UnknownFeatures.New(words.Count(total, "unknown feature section"), list))
	}
}
