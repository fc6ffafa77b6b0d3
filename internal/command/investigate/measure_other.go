//go:build !linux

package investigate

import (
	"context"
	"errors"
	"slices"
)

func (*survey) trace(context.Context, []string) error { return errors.ErrUnsupported }

func (v *investigation) measure(context.Context) {
	for _, m := range slices.Concat(v.plan.Scores, v.plan.Recordings) {
		if m.Origin == "" {
			m.Problem = "running a workload needs Linux"
		}
	}
}
