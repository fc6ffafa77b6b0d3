package witness

import (
	"bytes"
	"context"
	"fmt"
	"strconv"
	"strings"
)

// A Question asks about link-time addresses in one file, whose path is absolute.
type Question struct {
	Path      string
	Addresses []uint64
}

// LLVMSymbolizer returns the frames of each address, innermost first.
func (t Tool) LLVMSymbolizer(ctx context.Context, q Question) ([][]Frame, error) {
	return t.frames(ctx, q, "--output-style=GNU", "--addresses", "--inlines", "--functions=linkage", "--no-demangle", "--obj="+q.Path)
}

// Addr2line returns the frames of each address, innermost first.
func (t Tool) Addr2line(ctx context.Context, q Question) ([][]Frame, error) {
	return t.frames(ctx, q, "--addresses", "--inlines", "--functions", "--exe="+q.Path)
}

// frames reads an address, then a name and a position for each frame.
func (t Tool) frames(ctx context.Context, q Question, args ...string) ([][]Frame, error) {
	var input bytes.Buffer
	for _, address := range q.Addresses {
		fmt.Fprintf(&input, "%#x\n", address)
	}
	var (
		answers [][]Frame
		pending *Frame
	)
	err := t.run(ctx, &input, func(line []byte) {
		switch last := len(answers) - 1; {
		case pending != nil:
			pending.File, pending.Line = parsePosition(string(line))
			answers[last], pending = append(answers[last], *pending), nil
		case bytes.HasPrefix(line, []byte("0x")):
			answers = append(answers, nil)
		case last >= 0:
			pending = &Frame{Function: known(string(line))}
		}
	}, args...)
	if err == nil && len(answers) != len(q.Addresses) {
		err = fmt.Errorf("%s answered for %d of %d addresses", t.Name, len(answers), len(q.Addresses))
	}
	return answers, err
}

// NM returns, as one frame, the smallest function that nm lists as holding each
// address. dynamic asks for the dynamic symbols, which a stripped file keeps.
func (t Tool) NM(ctx context.Context, q Question, dynamic bool) ([][]Frame, error) {
	args := []string{"--print-size", "--defined-only", "--no-sort", q.Path}
	if dynamic {
		args = append(args, "--dynamic")
	}
	answers, sizes := make([][]Frame, len(q.Addresses)), make([]uint64, len(q.Addresses))
	err := t.run(ctx, nil, func(line []byte) {
		start, rest, _ := cutAddress(string(line))
		digits, rest, _ := strings.Cut(rest, " ")
		kind, name, _ := strings.Cut(rest, " ")
		size, err := strconv.ParseUint(digits, 16, 64)
		if err != nil || len(kind) != 1 || !strings.Contains("tTwWi", kind) {
			return
		}
		for i, address := range q.Addresses {
			if address-start < size && (sizes[i] == 0 || size < sizes[i]) {
				answers[i], sizes[i] = []Frame{{Function: name}}, size
			}
		}
	}, args...)
	return answers, err
}
