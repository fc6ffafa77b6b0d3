package cause

import (
	"slices"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/profile"
)

// mostHelperLines is how far below its declaration the one line of a helper may lie.
const mostHelperLines = 4

// withoutHelpers counts a library's one-line helpers, such as operator[] or wrapping_mul, in their callers.
// They hold the samples of whichever function does the work, and are the cause of nothing.
func withoutHelpers(sides [2]compare.Side) [2]compare.Side {
	helpers := findHelpers(sides)
	if len(helpers) == 0 {
		return sides
	}
	for side := range sides {
		sides[side].Runs = slices.Clone(sides[side].Runs)
		for i, run := range sides[side].Runs {
			trimmed := *run
			trimmed.Locations = slices.Clone(run.Locations)
			for j := range trimmed.Locations {
				frames := &trimmed.Locations[j].Frames
				for len(*frames) > 1 && helpers[(*frames)[0].Function] != 0 {
					*frames = (*frames)[1:]
				}
			}
			sides[side].Runs[i] = &trimmed
		}
	}
	return sides
}

// findHelpers returns the line of each function that is short, lies in another file than its callers,
// and is inlined wherever either side sampled it.
func findHelpers(sides [2]compare.Side) map[string]int {
	lines, refuted := map[string]int{}, map[string]bool{}
	for _, run := range slices.Concat(sides[0].Runs, sides[1].Runs) {
		for i := range run.Locations {
			frames := run.Locations[i].Frames
			for depth, frame := range frames {
				known := lines[frame.Function]
				switch {
				case refuted[frame.Function], frame.Line == 0 && depth+1 < len(frames):
				case depth+1 == len(frames), !isShort(frame), frame.File == frames[len(frames)-1].File, known != 0 && known != frame.Line:
					refuted[frame.Function] = true
					delete(lines, frame.Function)
				default:
					lines[frame.Function] = frame.Line
				}
			}
		}
	}
	return lines
}

func isShort(frame profile.Frame) bool {
	return frame.StartLine > 0 && frame.Line >= frame.StartLine && frame.Line-frame.StartLine <= mostHelperLines
}
