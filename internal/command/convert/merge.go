package convert

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/proflens/proflens"
	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/feedback/ranges"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile/merge"
)

// MergedRanges is a sum of ranges files, and its summary.
type MergedRanges struct {
	Format Target `json:"format"`
	// Binary and BuildID are empty where the files do not say.
	Binary  string `json:"binary"`
	BuildID string `json:"build_id"`
	// Total sums the counts of the ranges.
	Total       int64           `json:"total"`
	Inputs      []RangesInput   `json:"inputs"`
	Diagnostics diagnostic.List `json:"-"`

	file *ranges.File
}

// A RangesInput is one of the files that were added up.
type RangesInput struct {
	Path           string  `json:"path"`
	Total          int64   `json:"total"`
	EffectiveShare float64 `json:"effective_share"`
}

// IsRanges reports whether an input is a ranges file.
func IsRanges(input merge.Input) bool {
	isRanges, _ := ifInputIsRanges(input, func(io.Reader) error { return nil })
	return isRanges
}

func ifInputIsRanges(input merge.Input, read func(io.Reader) error) (bool, error) {
	if input.Data != nil {
		return ifRanges(&proflens.Reader{Stdin: bytes.NewReader(input.Data)}, proflens.Stdin, read)
	}
	return ifRanges(&proflens.Reader{}, input.Path, read)
}

// MergeRanges adds up ranges files of one build, and holds one of them at a time.
func MergeRanges(inputs []merge.Input, progress func(done, total int64)) (*MergedRanges, error) {
	var sum ranges.Sum
	result := &MergedRanges{Format: Ranges}
	for i, input := range inputs {
		isRanges, err := ifInputIsRanges(input, func(content io.Reader) error {
			if input.Weight != 1 {
				return errors.New("ranges are added as they are, and take no weight; blend the profiles that are made from them")
			}
			f, err := ranges.Read(content)
			if err != nil {
				return err
			}
			result.count(input.Path, f)
			return sum.Add(f)
		})
		if err != nil {
			return nil, err
		} else if !isRanges {
			return nil, notRanges(input)
		}
		progress(int64(i+1), int64(len(inputs)))
	}
	for i, input := range result.Inputs {
		result.Inputs[i].EffectiveShare = float64(input.Total) / float64(max(result.Total, 1))
	}
	result.file = sum.File()
	if notes := result.file.Notes; notes != nil {
		result.Binary, result.BuildID = notes.Name, notes.BuildID
	}
	if !result.file.Identified() && len(inputs) > 1 {
		result.Diagnostics.Add(warn.MergedWithoutBuildID.New())
	}
	return result, nil
}

func (m *MergedRanges) count(path string, f *ranges.File) {
	var total int64
	for _, r := range f.Ranges {
		total += r.Count
	}
	m.Total, m.Inputs = m.Total+total, append(m.Inputs, RangesInput{Path: path, Total: total})
}

func notRanges(input merge.Input) error {
	if input.Data == nil {
		file, err := os.Open(input.Path)
		if err != nil {
			return err
		}
		defer file.Close()
	}
	return fmt.Errorf("%s is not a ranges file; 'proflens convert RECORDING --to ranges' makes one", input.Path)
}

// Write writes the sum.
func (m *MergedRanges) Write(w io.Writer) error { return m.file.Write(w) }
