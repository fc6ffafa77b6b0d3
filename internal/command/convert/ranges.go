package convert

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/proflens/proflens"
	"github.com/proflens/proflens/internal/feedback/ranges"
	"github.com/proflens/proflens/internal/stream/inflate"
	"github.com/proflens/proflens/internal/stream/spool"
	"github.com/proflens/proflens/lbr"
)

// ifRanges passes an input to read if it is a ranges file. Any other is left for the reader, which says what is wrong with it.
func ifRanges(reader *proflens.Reader, path string, read func(io.Reader) error) (isRanges bool, err error) {
	input := reader.Stdin
	if path != proflens.Stdin {
		file := openRegular(path)
		if file == nil {
			return false, nil
		}
		defer file.Close()
		input = file
	} else if input == nil {
		return false, nil
	}
	head, content, err := inflate.Unpack(input)
	isRanges = ranges.Detect(head)
	switch {
	case path != proflens.Stdin:
	case isRanges:
		reader.Stdin = nil
	case spool.InPlace(input) == nil && content == nil:
		return false, fmt.Errorf("standard input: %w", err)
	case spool.InPlace(input) == nil:
		reader.Stdin = content
	}
	if !isRanges {
		return false, nil
	}
	if err := read(content); err != nil {
		return true, fmt.Errorf("%s: %w", path, err)
	}
	return true, nil
}

// openRegular does not open a pipe, which would lose what was read from it.
func openRegular(path string) *os.File {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, _ := os.Open(path)
	return file
}

func (r *recordings) addRanges(content io.Reader, options *Options) error {
	switch filter := options.Filter; {
	case options.Context:
		return errors.New("ranges are sums, and calling contexts need each sample's branches in order; convert the recordings themselves")
	case filter.Event != "" || len(filter.PIDs)+len(filter.Comms) > 0 || options.Reader.Options.Time != "":
		return errors.New("ranges are sums, so --event, --pid, --comms and --time cannot choose among them; " +
			"give those when reducing the recordings")
	}
	counts, diagnostics, err := lbr.ReadRanges(content, options.Reader.Symbolizer, options.Binary)
	if err != nil {
		return err
	}
	r.diagnostics.Add(diagnostics...)
	return r.counts.Merge(counts)
}

func refuseRanges(io.Reader) error {
	return errors.New("ranges hold neither stacks nor times, which a viewer shows; convert the recordings themselves")
}

// writeNamedRanges needs no binary.
func (r *Result) writeNamedRanges(w io.Writer, counts *lbr.Counts) error {
	named, err := counts.Ranges(r.Binary)
	if err != nil {
		return err
	}
	r.Ledger = named.Ledger
	return r.writeRanges(w, named)
}

func (r *Result) writeRanges(w io.Writer, reduced *lbr.Ranges) error {
	r.BuildID = reduced.BuildID
	return reduced.Save(w)
}
