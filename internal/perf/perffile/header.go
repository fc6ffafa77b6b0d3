package perffile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/proflens/proflens/internal/perf/perfevent"
)

const (
	// maxSection bounds each part of a file that is held in memory whole.
	maxSection = 256 << 20
	// minAttrSize is the size of the first perf_event_attr.
	minAttrSize = 64
	// bareHeaderSize is the size of a header from before there were features.
	bareHeaderSize = 72
)

// Detect reports whether a file that starts with head is a perf.data.
func Detect(head []byte) bool {
	for _, magic := range []string{magic, "2ELIFREP", "PERFFILE"} {
		if bytes.HasPrefix(head, []byte(magic)) {
			return true
		}
	}
	return false
}

type section struct{ offset, size uint64 }

func readSection(c *perfevent.Cursor) section { return section{c.Uint64(), c.Uint64()} }

func (s section) end() uint64 { return s.offset + min(s.size, math.MaxUint64-s.offset) }

func (s section) read(file io.ReaderAt, what string) ([]byte, error) {
	if s.size == 0 {
		return nil, nil
	}
	if s.size <= maxSection && s.end() <= math.MaxInt64 {
		content, err := io.ReadAll(io.NewSectionReader(file, int64(s.offset), int64(s.size)))
		if err != nil || uint64(len(content)) == s.size {
			return content, err
		}
	}
	return nil, fmt.Errorf("offset %d: the file lacks the %d bytes of %s that its header promises; it is cut short or corrupt", s.offset,
		s.size, what)
}

type header struct {
	order                   perfevent.Order
	pipe                    bool
	attrSize                uint64
	attrs, data, eventTypes section
	features                []int
}

// peekHeader decodes the header, and leaves it unread.
func peekHeader(in *input) (*header, error) {
	in.fill(fileHeaderSize)
	if !Detect(in.unread) {
		return nil, cmp.Or(in.failure(), errors.New("offset 0: this is no perf.data file, which would start with PERFILE2"))
	}
	// The first version's magic is the same in both byte orders, so go by the size.
	c := perfevent.Cursor{Rest: in.unread[len(magic):]}
	c.Order = len(c.Rest) > 0 && c.Rest[0] == 0
	size := c.Uint64()
	h := &header{order: c.Order, pipe: size == pipeHeaderSize}
	if !h.pipe {
		h.attrSize, h.attrs, h.data, h.eventTypes = c.Uint64(), readSection(&c), readSection(&c), readSection(&c)
		if size >= fileHeaderSize {
			h.features = featureNumbers(&c)
		}
	}
	switch {
	case c.Short:
		return nil, cmp.Or(in.failure(), fmt.Errorf("offset %d: the file ends within its header, so it holds no samples", len(in.unread)))
	case h.pipe:
	case size < bareHeaderSize || size > bufferSize:
		return nil, fmt.Errorf("offset 8: a header size of %d is impossible; the file is corrupt", size)
	case h.attrSize < minAttrSize+sectionSize || h.attrs.size == 0 || h.attrs.size%h.attrSize != 0:
		return nil, fmt.Errorf("offset 16: %d bytes of events cannot consist of entries of %d; the file is corrupt", h.attrs.size,
			h.attrSize)
	case h.data.offset < size:
		return nil, fmt.Errorf("offset 40: the records cannot start at %d, within the header; the file is corrupt", h.data.offset)
	}
	return h, nil
}

func featureNumbers(c *perfevent.Cursor) (numbers []int) {
	words := [4]uint64{c.Uint64(), c.Uint64(), c.Uint64(), c.Uint64()}
	// The bitmap is of longs, so a 32-bit big-endian machine has each pair
	// swapped. Like perf, tell by the host name, which is always present.
	swapped := c.Order == perfevent.BigEndian && words[0]>>featureHostname&1 == 0 && words[0]>>(32+featureHostname)&1 == 1
	for number := range 256 {
		bit := number % 64
		if swapped {
			bit ^= 32
		}
		if words[number/64]>>bit&1 != 0 {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// eventsComeFirst reports whether a forward reader meets the events before
// their records. perf inject may put them after.
func (h *header) eventsComeFirst() bool {
	return h.attrs.end() <= h.data.offset && h.data.offset <= maxSection
}

// readEvents reads the attributes, their IDs, and the names that old files list.
func (f *File) readEvents(h *header, file io.ReaderAt) error {
	entries, err := h.attrs.read(file, "events")
	if err != nil {
		return err
	}
	for ; len(entries) > 0; entries = entries[h.attrSize:] {
		attr := entries[:h.attrSize-sectionSize]
		ids, err := readSection(f.cursor(entries[len(attr):])).read(file, "event IDs")
		if err != nil {
			return err
		}
		if err := f.addEvent(attr, ids); err != nil {
			return fmt.Errorf("offset %d: %w", h.attrs.end()-uint64(len(entries)), err)
		}
	}
	// These names are a last resort, so damage to them costs nothing else.
	names, _ := h.eventTypes.read(file, "event names")
	for ; len(names) >= eventTypeSize; names = names[eventTypeSize:] {
		f.addEventType(names[:eventTypeSize])
	}
	return nil
}
