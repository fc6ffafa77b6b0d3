// Package bolt reads and writes BOLT's fdata profiles, which llvm-bolt takes
// with -data. Start with [Read] and [Write].
package bolt

import (
	"bufio"
	"fmt"
	"io"
	"strings"
)

// Format is the value of Profile.Format.
const Format = "bolt-fdata"

// A Place is an offset in a function.
type Place struct {
	// Symbol is BOLT's name for the function, such as "main" or, for a local
	// one, "step/1" or "step/vm.c/1". It is empty outside the binary.
	Symbol string
	Offset uint64
}

// A Branch is how often control passed between two places.
type Branch struct {
	From, To            Place
	Mispredicted, Count uint64
}

// A Sample is how often a place was sampled.
type Sample struct {
	Place
	Count uint64
}

// Write writes a profile of branches, in the order given.
func Write(w io.Writer, branches []Branch) error {
	out := bufio.NewWriter(w)
	for _, b := range branches {
		fmt.Fprintf(out, "%s %s %d %d\n", b.From.text(), b.To.text(), b.Mispredicted, b.Count)
	}
	return out.Flush()
}

// WriteTranslated starts a profile that was translated back from a binary that BOLT wrote.
// A branch may then leave from the start of its block.
func WriteTranslated(w io.Writer) error {
	_, err := fmt.Fprintln(w, boltedHeader)
	return err
}

// WriteSamples writes a profile of plain samples of an event, BOLT's no_lbr form.
func WriteSamples(w io.Writer, event string, samples []Sample) error {
	out := bufio.NewWriter(w)
	fmt.Fprintln(out, strings.Join(append([]string{plainHeader}, strings.Fields(event)...), " "))
	for _, s := range samples {
		fmt.Fprintf(out, "%s %d\n", s.text(), s.Count)
	}
	return out.Flush()
}

const (
	plainHeader  = "no_lbr"
	boltedHeader = "boltedcollection"
)

func (p Place) text() string {
	if p.Symbol == "" {
		return fmt.Sprintf("0 [unknown] %x", p.Offset)
	}
	escaped := strings.ReplaceAll(strings.ReplaceAll(p.Symbol, `\`, `\\`), " ", `\ `)
	return fmt.Sprintf("1 %s %x", escaped, p.Offset)
}
