package pproffile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/proflens/proflens/internal/stream/textin"
)

// Detect reports whether head is the start of an uncompressed profile.
func Detect(head []byte) bool {
	if isLegacyCPU(head) || legacyTextStart(head) > 0 {
		return true
	}
	_, plausible := scanProto(head)
	return plausible
}

// isLegacyCPU looks for the words 0, 3, 0 (1 for Java), the period and 0.
func isLegacyCPU(head []byte) bool {
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		for _, size := range []int{4, 8} {
			word := func(i int) uint64 {
				if size == 4 {
					return uint64(order.Uint32(head[4*i:]))
				}
				return order.Uint64(head[8*i:])
			}
			if len(head) >= 5*size && word(0) == 0 && word(1) == 3 && word(2) <= 1 && word(3) > 0 && word(4) == 0 {
				return true
			}
		}
	}
	return false
}

// legacyTextStart returns the number of the line on which a text profile starts, or 0.
func legacyTextStart(head []byte) int {
	lines := textin.NewScanner(bytes.NewReader(head[:min(len(head), 1<<16)]))
	for lines.Scan() && lines.Number() <= 20 {
		line := strings.TrimSpace(lines.Text())
		for _, prefix := range []string{"heap profile:", "--- contention", "--- mutex:", "--- heapz", "--- threadz", "--- Thread "} {
			if strings.HasPrefix(line, prefix) {
				return lines.Number()
			}
		}
		if words := strings.Fields(line); len(words) == 4 && words[1] == "profile:" && words[2] == "total" {
			return lines.Number()
		}
	}
	return 0
}

// scanProto walks the fields of profile.proto, which has no magic number. It
// returns the offset of the first that is broken or cut off, and whether those
// before it look like a profile's.
func scanProto(data []byte) (offset int, plausible bool) {
	const (
		messages = 1<<1 | 1<<2 | 1<<3 | 1<<4 | 1<<5 | 1<<11
		texts    = 1 << 6
		numbers  = 1<<7 | 1<<8 | 1<<9 | 1<<10 | 1<<12 | 1<<13 | 1<<14 | 1<<15
	)
	for offset < len(data) {
		number, kind, payload, size := protoField(data[offset:])
		if size <= 0 {
			return offset, plausible && size == 0
		}
		switch field := uint64(1) << number; {
		case field&messages != 0 && kind == protowire.BytesType && isMessage(payload):
			plausible = plausible || len(payload) > 0
		case field&texts != 0 && kind == protowire.BytesType:
			plausible = plausible || len(payload) == 0 // the table starts with the empty string
		case field&numbers == 0 && (number < 16 || !plausible):
			return offset, false
		}
		offset += size
	}
	return offset, plausible
}

// isMessage checks one of the profile's parts, whose fields are numbered up to 10.
func isMessage(data []byte) bool {
	for len(data) > 0 {
		number, _, _, size := protoField(data)
		if size <= 0 || number > 10 {
			return false
		}
		data = data[size:]
	}
	return true
}

// protoField returns a size of 0 for a field that is cut off, and -1 for a broken one.
func protoField(data []byte) (number protowire.Number, kind protowire.Type, payload []byte, size int) {
	number, kind, tagSize := protowire.ConsumeTag(data)
	switch {
	case tagSize < 0:
		size = tagSize
	case kind == protowire.VarintType:
		_, size = protowire.ConsumeVarint(data[tagSize:])
	case kind == protowire.BytesType:
		payload, size = protowire.ConsumeBytes(data[tagSize:])
	default:
		return 0, 0, nil, -1
	}
	switch {
	case size >= 0:
		return number, kind, payload, tagSize + size
	case errors.Is(protowire.ParseError(size), io.ErrUnexpectedEOF):
		return 0, 0, nil, 0
	}
	return 0, 0, nil, -1
}
