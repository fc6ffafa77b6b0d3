package cfi

import "bytes"

// A common is a common information entry: what many functions' entries share.
type common struct {
	section           *Section
	codeAlignment     uint64
	dataAlignment     int64
	returnColumn      uint64
	encoding          byte
	augmented, signal bool
	// at and end delimit the instructions that give initial, on first use.
	at, end uint64
	initial *state
}

// commonAt returns nil for one that cannot be read.
func (s *Section) commonAt(at uint64) *common {
	found, known := s.commons[at]
	if !known {
		found = s.readCommon(at)
		s.commons[at] = found
	}
	return found
}

func (s *Section) readCommon(at uint64) *common {
	const longestAugmentation = 16
	c, parent := s.open(at)
	version := c.fixed(1)
	letters, _, ended := bytes.Cut(s.data[c.at:min(c.end, c.at+longestAugmentation)], []byte{0})
	if c.failed || parent != at || !ended || version == 0 || version > 5 {
		return nil
	}
	c.bytes(uint64(len(letters)) + 1)
	if version >= 4 {
		c.bytes(2) // the sizes of an address and of a segment
	}
	found := &common{section: s, codeAlignment: c.unsigned(), dataAlignment: c.signed()}
	if version == 1 {
		found.returnColumn = c.fixed(1)
	} else {
		found.returnColumn = c.unsigned()
	}
	if len(letters) > 0 && (letters[0] != 'z' || !found.augment(letters[1:], &c)) || c.failed {
		return nil
	}
	found.at, found.end = c.at, c.end
	return found
}

// augment reads the fields that the letters announce.
func (m *common) augment(letters []byte, c *cursor) (ok bool) {
	size := c.unsigned()
	fields := *c
	c.bytes(size)
	m.augmented, fields.end = true, c.at
	for _, letter := range letters {
		switch letter {
		case 'R':
			m.encoding = byte(fields.fixed(1))
		case 'P':
			fields.number(byte(fields.fixed(1)))
		case 'L':
			fields.fixed(1)
		case 'S':
			m.signal = true
		case 'B', 'G':
		default:
			return false
		}
	}
	return !fields.failed
}
