package witness

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	pprof "github.com/google/pprof/profile"

	"github.com/proflens/proflens/profile"
)

// Pprof returns the frames of each location in the file at path. Unlike the
// other tools, pprof works out the link-time addresses for itself.
func (t Tool) Pprof(ctx context.Context, path string, locations []*profile.Location) ([][]Frame, error) {
	dir, err := os.MkdirTemp("", "proflens-pprof-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	in, out := filepath.Join(dir, "question"), filepath.Join(dir, "answer")
	var question bytes.Buffer
	if err := unsymbolized(path, locations).Write(&question); err != nil {
		return nil, err
	}
	if err := os.WriteFile(in, question.Bytes(), 0o600); err != nil {
		return nil, err
	}
	if err := t.run(ctx, nil, func([]byte) {}, "-symbolize=local:demangle=none", "-proto", "-output="+out, in); err != nil {
		return nil, err
	}
	content, err := os.ReadFile(out)
	if err != nil {
		return nil, err
	}
	symbolized, err := pprof.ParseData(content)
	if err != nil {
		return nil, fmt.Errorf("pprof's answer: %w", err)
	}
	answers := make([][]Frame, len(locations))
	for _, sample := range symbolized.Sample {
		numbers := sample.NumLabel[numberLabel]
		if len(numbers) != 1 || numbers[0] < 1 || numbers[0] > int64(len(answers)) || len(sample.Location) == 0 {
			continue
		}
		for _, line := range sample.Location[0].Line {
			frame := Frame{Function: known(line.Function.SystemName), File: known(line.Function.Filename), Line: int(line.Line)}
			answers[numbers[0]-1] = append(answers[numbers[0]-1], frame)
		}
	}
	return answers, nil
}

// numberLabel counts the samples from 1, since pprof may reorder them.
const numberLabel = "number"

func unsymbolized(path string, locations []*profile.Location) *pprof.Profile {
	p := &pprof.Profile{SampleType: []*pprof.ValueType{{Type: "samples", Unit: "count"}}}
	mappings := map[*profile.Mapping]*pprof.Mapping{}
	for i, l := range locations {
		m := cmp.Or(l.Mapping.CopyOf, l.Mapping)
		if mappings[m] == nil {
			mappings[m] = &pprof.Mapping{ID: uint64(len(mappings) + 1), Start: m.Start, Limit: m.End, Offset: m.Offset, File: path}
			p.Mapping = append(p.Mapping, mappings[m])
		}
		location := &pprof.Location{ID: uint64(i + 1), Mapping: mappings[m], Address: l.Address}
		p.Location = append(p.Location, location)
		p.Sample = append(p.Sample, &pprof.Sample{
			Location: []*pprof.Location{location}, Value: []int64{1}, NumLabel: map[string][]int64{numberLabel: {int64(i + 1)}},
		})
	}
	return p
}
