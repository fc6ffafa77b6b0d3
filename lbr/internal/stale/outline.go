package stale

import (
	"fmt"
	"maps"
	"slices"

	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/feedback"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/profile"
)

// An outline holds a function's lines and calls, by offset, over all its copies.
// A profile's outline has their weights.
type outline struct {
	lines map[uint32]float64
	calls map[string]map[uint32]float64
}

func outlineOf(outlines map[string]*outline, key string) *outline {
	if outlines[key] == nil {
		outlines[key] = &outline{map[uint32]float64{}, map[string]map[uint32]float64{}}
	}
	return outlines[key]
}

func (o *outline) addCall(callee string, offset uint32, weight float64) {
	if o.calls[callee] == nil {
		o.calls[callee] = map[uint32]float64{}
	}
	o.calls[callee][offset] += weight
}

// lineZero and above are the offsets that code without a line wraps round to.
const lineZero = 1 << 15

// misfits returns the evidence against each function whose lines no longer fit.
func (s *source) misfits(f *profile.Feedback) map[string]string {
	profiled := map[string]*outline{}
	feedback.WalkAll(f, func(function *profile.Function) {
		o := outlineOf(profiled, s.key(function.Name))
		for _, line := range function.Body {
			if line.Offset < lineZero {
				o.lines[line.Offset] += float64(line.Count)
				for _, target := range line.Targets {
					o.addCall(s.key(target.Name), line.Offset, float64(target.Count))
				}
			}
		}
		for _, call := range function.Inlined {
			if call.Offset < lineZero {
				o.addCall(s.key(call.Callee.Name), call.Offset, float64(feedback.Entries(call.Callee)))
			}
		}
	})
	misfits := map[string]string{}
	for key, was := range profiled {
		if now := s.outlines[key]; now != nil {
			misfits[key] = was.misfit(now)
		}
	}
	return misfits
}

// Another optimization of the same source drops some lines and merges some
// calls, so a part of the weight must be off before a function counts as edited.
const (
	someStray = 0.25
	mostStray = 0.8
	// longestShift is the largest edit, in lines, that is looked for.
	longestShift = 100
)

func (o *outline) misfit(now *outline) (evidence string) {
	evidence, anchored := o.movedCall(now)
	if evidence != "" {
		return evidence
	}
	// Lines up to the last call that is still in place have not moved.
	offsets := slices.Sorted(maps.Keys(o.lines))
	var all float64
	for _, offset := range offsets {
		all += o.lines[offset]
	}
	offsets = slices.DeleteFunc(offsets, func(offset uint32) bool { return offset <= anchored })
	stray := func(shift int) (weight float64) {
		for _, offset := range offsets {
			if now.lines[offset+uint32(shift)] == 0 {
				weight += o.lines[offset]
			}
		}
		return weight
	}
	unshifted := stray(0)
	if unshifted <= someStray*all {
		return ""
	}
	evidence = words.Percent(unshifted/all) + " of its counts are on lines that have no code"
	first := slices.IndexFunc(offsets, func(offset uint32) bool { return now.lines[offset] == 0 })
	offsets = offsets[first:]
	for distance := 1; distance <= longestShift && len(offsets) > 1; distance++ {
		for _, shift := range []int{distance, -distance} {
			if stray(shift) < unshifted/10 && keepsShape(offsets, now, shift) {
				return fmt.Sprintf("%s, and would fit if shifted by %+d", evidence, shift)
			}
		}
	}
	if unshifted > mostStray*all && len(offsets) > 2 {
		return evidence
	}
	return ""
}

// keepsShape reports whether nearly all the lines, hot or not, fit when shifted.
// A few hot ones alone would fit somewhere by chance.
func keepsShape(offsets []uint32, now *outline, shift int) bool {
	fit := 0
	for _, offset := range offsets {
		if now.lines[offset+uint32(shift)] > 0 {
			fit++
		}
	}
	return 10*fit >= 9*len(offsets)
}

// movedCall returns evidence if much of the function's calling is now done on
// other lines, and otherwise the last offset at which a call is still in place.
func (o *outline) movedCall(now *outline) (evidence string, anchored uint32) {
	var stray, all, heaviest float64
	for _, callee := range slices.Sorted(maps.Keys(o.calls)) {
		sites := now.calls[callee]
		if sites == nil {
			continue // it may be called through a pointer
		}
		for _, offset := range slices.Sorted(maps.Keys(o.calls[callee])) {
			weight := o.calls[callee][offset]
			all += weight
			if sites[offset] > 0 {
				anchored = max(anchored, offset)
				continue
			}
			stray += weight
			if weight > heaviest {
				heaviest, evidence = weight, fmt.Sprintf("it no longer calls %s at line +%d", symname.Demangle(callee), offset)
			}
		}
	}
	if stray > someStray*all {
		return evidence, 0
	}
	return "", anchored
}
