//go:build !linux

package investigate

import (
	"context"
	"slices"
)

func (v *investigation) measure(context.Context) {
	for _, m := range slices.Concat(v.plan.Scores, v.plan.Recordings) {
		if m.Origin == "" {
			m.Problem = "only Linux can run and record programs"
		}
	}
}
