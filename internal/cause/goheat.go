package cause

import (
	"cmp"
	"maps"
	"slices"

	"github.com/proflens/proflens/internal/cause/code"
	"github.com/proflens/proflens/profile"
)

// goHotShare is the default of the Go compiler's -d=pgoinlinecdfthreshold.
const goHotShare = 0.99

type callEdge struct {
	caller, callee string
	line           int
}

// goHeats makes hot both ends of the heaviest call edges. Go treats nothing as cold.
func goHeats(p *profile.Profile) map[string]Heat {
	graded, weights := map[string]Heat{}, map[callEdge]int64{}
	var total, sum int64
	for _, sample := range p.Samples {
		if sample.Event != p.Samples[0].Event {
			continue
		}
		var callee string
		for depth, location := range sample.Stack {
			for _, frame := range p.Locations[location].Frames {
				graded[frame.Function] = Warm
				// The compiler takes edges only from a stack's last two locations.
				if callee != "" && depth < 2 {
					weights[callEdge{frame.Function, callee, code.Line(&frame)}] += sample.Value
					total += sample.Value
				}
				callee = frame.Function
			}
		}
	}
	for _, edge := range slices.SortedFunc(maps.Keys(weights), func(a, b callEdge) int {
		return cmp.Or(cmp.Compare(weights[b], weights[a]), cmp.Compare(a.caller, b.caller), cmp.Compare(a.callee, b.callee), a.line-b.line)
	}) {
		graded[edge.caller], graded[edge.callee] = Hot, Hot
		if sum += weights[edge]; float64(sum) > goHotShare*float64(total) {
			break
		}
	}
	return graded
}
