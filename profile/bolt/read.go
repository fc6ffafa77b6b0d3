package bolt

import (
	"errors"
	"io"
	"math"
	"strings"

	"github.com/proflens/proflens/internal/stream/textin"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/internal/timespan"
)

// Read reads a profile. A branch weighs on the function that it leaves from,
// so the weights count branches and not time. Memory accesses are skipped.
// Each function is taken to start at 0, so a location's LinkAddress is its offset.
func Read(r io.Reader, options profile.ReadOptions) (*profile.Profile, error) {
	if options.Time != "" {
		return nil, timespan.ErrNoTimestamps
	}
	b := builder{
		Profile: &profile.Profile{Format: Format, Events: []profile.Event{{Name: "branches", Unit: "count", Weighted: true}}},
		samples: map[Place]int{}, symbols: map[string]*profile.Symbol{},
	}
	lines := textin.NewScanner(r)
	for lines.Scan() {
		if words := fields(lines.Text()); len(words) > 0 {
			if err := b.line(words); err != nil {
				return nil, lines.Errorf("%w, in %.60q", err, lines.Text())
			}
		}
	}
	if err := lines.Err(); err != nil {
		return nil, err
	}
	if len(b.Samples) == 0 {
		return nil, lines.Errorf("the file ends without a branch or a sample")
	}
	return b.Profile, nil
}

type builder struct {
	*profile.Profile
	plain   bool
	titles  int
	total   uint64
	samples map[Place]int
	symbols map[string]*profile.Symbol
}

func (b *builder) line(words []string) error {
	if branch, ok := parseBranch(words); ok && !b.plain {
		return b.add(branch.From, branch.Count)
	}
	if sample, ok := parseSample(words); ok && b.plain {
		return b.add(sample.Place, sample.Count)
	}
	atStart := len(b.Samples) == 0
	switch {
	case isMemoryAccess(words), atStart && words[0] == boltedHeader:
	case atStart && words[0] == plainHeader:
		b.plain, b.Events[0].Name = true, "samples"
		if len(words) > 1 {
			b.Events[0].Name = strings.TrimSuffix(strings.Join(words[1:], " "), ":")
		}
	case b.plain:
		return errors.New(`expected "KIND NAME OFFSET COUNT"`)
	case atStart && len(words[0]) > 1 && b.titles < maxTitles, atStart && words[0] == "#":
		b.titles++
	default:
		return errors.New(`expected "KIND NAME OFFSET KIND NAME OFFSET MISPREDICTED COUNT"`)
	}
	return nil
}

func (b *builder) add(place Place, count uint64) error {
	b.total += count
	if b.total > math.MaxInt64 {
		return errors.New("the counts add up to more than 63 bits")
	}
	if place.Symbol == "" {
		place.Offset = 0
	}
	index, known := b.samples[place]
	if !known {
		index = len(b.Samples)
		b.samples[place] = index
		b.Samples = append(b.Samples, profile.Sample{Stack: []int32{int32(index)}})
		b.Locations = append(b.Locations, b.locate(place))
	}
	b.Samples[index].Value += int64(count)
	return nil
}

func (b *builder) locate(place Place) profile.Location {
	if place.Symbol == "" {
		return profile.Location{Reason: "outside the profiled binary"}
	}
	if b.symbols[place.Symbol] == nil {
		name, unit := splitLocal(place.Symbol)
		b.symbols[place.Symbol] = &profile.Symbol{Name: name, Unit: unit}
	}
	return profile.Location{Symbol: b.symbols[place.Symbol], LinkAddress: place.Offset, Confidence: profile.Exact}
}
