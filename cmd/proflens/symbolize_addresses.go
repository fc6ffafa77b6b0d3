package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/proflens/proflens/internal/stream/spool"
	"github.com/proflens/proflens/internal/stream/textin"
)

// readAddresses passes hexadecimal addresses to use, in batches: the arguments, or
// what stdin holds if there are none or only "-". A batch ends wherever reading
// on might wait, so that a program that asks one by one gets each answer.
func readAddresses(args []string, stdin io.Reader, use func([]uint64) error) error {
	if len(args) == 0 || len(args) == 1 && args[0] == "-" {
		return (&addressReader{stdin: stdin, use: use, neverWaits: spool.InPlace(stdin) != nil}).run()
	}
	addresses := make([]uint64, len(args))
	for i, arg := range args {
		var err error
		if addresses[i], err = parseAddress(arg); err != nil {
			return err
		}
	}
	return use(addresses)
}

type addressReader struct {
	stdin   io.Reader
	use     func([]uint64) error
	pending []uint64
	started bool
	// neverWaits is set for a file, whose batches can be large. Each ends with some processors idle.
	neverWaits bool
}

const fileBatch = 1 << 16

func (r *addressReader) run() error {
	lines := textin.NewScanner(r)
	for lines.Scan() {
		line, _, _ := bytes.Cut(lines.Bytes(), []byte("#"))
		for word := range strings.FieldsFuncSeq(string(line), isSeparator) {
			address, err := parseAddress(word)
			if err != nil {
				return cmp.Or(r.flush(), fmt.Errorf("standard input: %w", lines.Errorf("%w", err)))
			}
			r.pending = append(r.pending, address)
		}
	}
	return cmp.Or(lines.Err(), r.flush())
}

func isSeparator(c rune) bool { return unicode.IsSpace(c) || c == ',' || c == ';' || c == '"' }

func (r *addressReader) Read(buffer []byte) (int, error) {
	if !r.neverWaits || len(r.pending) >= fileBatch {
		if err := r.flush(); err != nil {
			return 0, err
		}
	}
	n, err := r.stdin.Read(buffer)
	// The decoder waits for the three bytes of a byte-order mark, which would leave a first question of "0" unanswered.
	if !r.started && n == 2 && buffer[1] == '\n' && len(buffer) > 2 {
		n = 1 + copy(buffer[1:], " \n")
	}
	r.started = true
	return n, err
}

func (r *addressReader) flush() error {
	batch := r.pending
	r.pending = r.pending[:0]
	if len(batch) == 0 {
		return nil
	}
	return r.use(batch)
}

func parseAddress(word string) (uint64, error) {
	address, err := strconv.ParseUint(strings.TrimPrefix(strings.TrimPrefix(word, "0x"), "0X"), 16, 64)
	if err != nil {
		return 0, fmt.Errorf("%.40q is not an address; write one in hexadecimal, such as 0x401a2c", word)
	}
	return address, nil
}
