package scores

import (
	"fmt"

	"github.com/proflens/proflens/internal/warn"
)

type hyperfineFile struct {
	Results []struct {
		Command string
		Times   []float64
		// ExitCodes has null for a run that a signal ended.
		ExitCodes []*int `json:"exit_codes"`
	}
}

// addHyperfine makes each command a side.
func (s *source) addHyperfine(file hyperfineFile) error {
	uses := map[string]int{}
	for _, result := range file.Results {
		key := seriesKey{"command", "wall", result.Command}
		if uses[result.Command]++; uses[result.Command] > 1 {
			key.label += fmt.Sprintf(" #%d", uses[result.Command])
		}
		if len(result.Times) == 0 {
			return fmt.Errorf("the result of %q has no \"times\"", result.Command)
		}
		for i, seconds := range result.Times {
			if i < len(result.ExitCodes) && (result.ExitCodes[i] == nil || *result.ExitCodes[i] != 0) {
				s.at(key).Failed++
			} else if err := s.add(key, "s", seconds); err != nil {
				return err
			}
		}
	}
	if len(file.Results) > 1 {
		s.warn(warn.NotInterleaved.New())
	}
	return nil
}
