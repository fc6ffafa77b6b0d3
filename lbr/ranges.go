package lbr

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/binary/module"
	"github.com/proflens/proflens/internal/feedback/counting"
	"github.com/proflens/proflens/internal/feedback/execution"
	"github.com/proflens/proflens/internal/feedback/ranges"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/symbolize"
)

// Ranges are one binary's ranges and edges, as llvm-profgen writes them with
// --skip-symbolization and reads them with --unsymbolized-profile.
type Ranges struct {
	Ledger
	// BuildID is the binary's, or empty if that is unknown.
	BuildID string
	file    ranges.File
}

// Ranges returns the execution's ranges, without those that its code rules out.
func (e *Execution) Ranges() *Ranges {
	return e.counts.newRanges(e.ran.Selection, execution.FirstCodePage(e.ran.Binary.File).Address, e.ran.Reduce())
}

// Ranges returns the ranges of the file that the recordings call name, by its
// path, its base name or its build ID. It needs no binary.
func (c *Counts) Ranges(name string) (*Ranges, error) {
	x, reduced, err := c.counts.SelectNamed(name)
	if err != nil {
		return nil, err
	}
	return c.newRanges(x, counting.PageSize, reduced), nil
}

func (c *Counts) newRanges(x *counting.Selection, base uint64, reduced *counting.Reduced) *Ranges {
	notes := &ranges.Notes{Event: c.Event, Source: c.Source, Reduced: *reduced}
	return &Ranges{x.Accounts, reduced.BuildID, ranges.File{Listing: ranges.List(x, base), Notes: notes}}
}

// WriteTo writes the ranges and edges alone.
func (r *Ranges) WriteTo(w io.Writer) (int64, error) {
	n, err := w.Write(r.file.Text())
	return int64(n), err
}

// Save writes them with notes that llvm-profgen passes over: the binary's build, and
// all else that [ReadRanges] needs to give the recordings' own counts.
func (r *Ranges) Save(w io.Writer) error { return r.file.Write(w) }

// ReadRanges returns the counts that a ranges file holds. A file that names no build is
// taken to be of the binary at path, with a warning.
func ReadRanges(r io.Reader, symbolizer *symbolize.Symbolizer, path string) (*Counts, diagnostic.List, error) {
	f, err := ranges.Read(r)
	if err != nil {
		return nil, nil, err
	}
	var diagnostics diagnostic.List
	var loadedAt uint64
	notes := f.Notes
	if _, missing := os.Stat(path); !f.Identified() && missing == nil {
		binary, err := (*module.Finder)(symbolizer).Open(path)
		if err != nil {
			return nil, nil, err
		}
		page := execution.FirstCodePage(binary.File)
		loadedAt = page.Address - page.Offset
		if notes == nil && !binary.File.DebugOnly() {
			notes = f.Assume(func(place uint64) uint64 {
				if offset, inFile := binary.File.Offset(page.Address + place); inFile {
					return offset
				}
				return counting.Outside
			})
			notes.Name, notes.BuildID, notes.Origin = filepath.Base(path), binary.File.BuildID, page.Offset
			diagnostics.Add(warn.RangesWithoutNotes.New(warn.Subject(path)))
		}
	}
	if notes == nil {
		return nil, nil, errors.New("these ranges name no build; give the binary that they are of with --binary")
	}
	return &Counts{notes.Event, notes.Source, *notes.Counts(loadedAt)}, diagnostics, nil
}
