package ranges

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"math"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/proflens/proflens/internal/feedback/counting"
)

// llvm-profgen's format has no comments, but it adds up any number of listings. So the notes are a second
// one, whose ranges ran 0 times at addresses that no processor maps. Their digits hold the notes' bytes:
//
//	a70726f666c656e7-b32072616e676573:0
//
// The bytes are the mark, the version, the length of the body, the body, and a CRC-32 of the listing and
// the body. The body is the notes' JSON after its length, and then the ranges and the edges as varints.
const (
	mark         = "proflens ranges"
	version      = 1
	bytesPerNote = 15
)

var errDamaged = errors.New("it was damaged or edited after it was written; reduce the recording again")

func writeNotes(text *bytes.Buffer, notes []byte) {
	lines := (len(notes) + bytesPerNote - 1) / bytesPerNote
	digits := hex.EncodeToString(append(notes, make([]byte, lines*bytesPerNote-len(notes))...))
	fmt.Fprintln(text, lines)
	for ; digits != ""; digits = digits[2*bytesPerNote:] {
		fmt.Fprintf(text, "a%s-b%s:0\n", digits[:bytesPerNote], digits[bytesPerNote:2*bytesPerNote])
	}
	fmt.Fprintln(text, 0)
}

func isNote(r counting.Span) bool { return r.Count == 0 && r.From>>60 == 0xa && r.To>>60 == 0xb }

func appendNote(notes []byte, r counting.Span) []byte {
	notes = binary.BigEndian.AppendUint64(notes, r.From<<4|r.To>>56&0xf)
	notes = binary.BigEndian.AppendUint64(notes, r.To<<8)
	return notes[:len(notes)-1]
}

func checksum(listing, body []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(listing), crc32.IEEETable, body)
}

func (n *Notes) encode(listing []byte) ([]byte, error) {
	header, err := json.Marshal(n)
	body := appendSpans(appendSpans(protowire.AppendBytes(nil, header), n.Ranges), n.Edges)
	return protowire.AppendFixed32(protowire.AppendBytes(append([]byte(mark), version), body), checksum(listing, body)), err
}

func appendSpans(body []byte, spans []counting.Span) []byte {
	body = protowire.AppendVarint(body, uint64(len(spans)))
	var last uint64
	for _, s := range spans {
		length, excess := protowire.EncodeZigZag(int64(s.To-s.From)), protowire.EncodeZigZag(s.Excess)
		for _, number := range [...]uint64{s.From - last, length, uint64(s.Count), uint64(s.Mispredicted), excess} {
			body = protowire.AppendVarint(body, number)
		}
		last = s.From
	}
	return body
}

func decode(notes, listing []byte) (*Notes, error) {
	notes, marked := bytes.CutPrefix(notes, []byte(mark))
	switch {
	case !marked || len(notes) == 0:
		return nil, errDamaged
	case notes[0] != version:
		return nil, fmt.Errorf("its notes are of version %d, and this proflens reads %d; use a newer one", notes[0], version)
	}
	whole := cursor{rest: notes[1:]}
	body := take(&whole, protowire.ConsumeBytes)
	if take(&whole, protowire.ConsumeFixed32) != checksum(listing, body) || whole.failed {
		return nil, errDamaged
	}
	n, c := &Notes{}, cursor{rest: body}
	err := json.Unmarshal(take(&c, protowire.ConsumeBytes), n)
	n.Ranges, n.Edges = c.spans(), c.spans()
	if err != nil || c.failed {
		return nil, errDamaged
	}
	return n, nil
}

type cursor struct {
	rest   []byte
	failed bool
}

func take[T any](c *cursor, consume func([]byte) (T, int)) T {
	value, size := consume(c.rest)
	c.rest, c.failed = c.rest[max(size, 0):], c.failed || size < 0
	return value
}

func (c *cursor) spans() (spans []counting.Span) {
	number := func() uint64 { return take(c, protowire.ConsumeVarint) }
	var s counting.Span
	for left := number(); left > 0 && !c.failed; left-- {
		s.From += number()
		s.To = s.From + uint64(protowire.DecodeZigZag(number()))
		count, mispredicted := number(), number()
		s.Count, s.Mispredicted, s.Excess = int64(count), int64(mispredicted), protowire.DecodeZigZag(number())
		spans, c.failed = append(spans, s), c.failed || max(count, mispredicted) > math.MaxInt64
	}
	return spans
}
