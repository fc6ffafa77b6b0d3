package compare

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/proflens/proflens/internal/warn"
)

// ranInOrder gives the runs their times. In order, a is the next run of the base and b of the test.
func ranInOrder(order string, gap time.Duration, base, test Side) {
	next := map[rune]*Side{'a': &base, 'b': &test}
	for i, letter := range order {
		s := next[letter]
		s.Runs[0].RecordedBy, s.Runs[0].Duration = time.Unix(1e9, 0).Add(time.Duration(i)*gap), time.Second
		s.Runs = s.Runs[1:]
	}
}

func TestDriftNeedsEvidence(t *testing.T) {
	for name, c := range map[string]struct {
		order   string
		gap     time.Duration
		slowed  int
		of      int
		cause   CommonCause
		flagged int
	}{
		"one side after the other": {"aaaaabbbbb", time.Second, 4, 5, CauseUnknown, 0},
		"copied in turns":          {"ababababab", time.Millisecond, 4, 5, CauseUnknown, 0},
		"interleaved":              {"abbaabbaab", time.Second, 4, 5, CauseCode, 4},
		"all of them":              {"ababababab", time.Second, 5, 5, CauseCode, 5},
		"one of two":               {"aaaaabbbbb", time.Second, 1, 2, CauseUnknown, 0},
		"one of two, interleaved":  {"ababababab", time.Second, 1, 2, CauseCode, 1},
	} {
		random := rand.New(rand.NewPCG(1, 2))
		times := slices.Repeat([]float64{0.2}, c.of)
		slower := slices.Concat(slices.Repeat([]float64{0.6}, c.slowed), times[c.slowed:])
		base, test := simulateSide(random, 5, times, 4000), simulateSide(random, 5, slower, 4000)
		ranInOrder(c.order, c.gap, base, test)
		result, flagged := mustDiff(t, base, test, Options{}), 0
		for _, row := range result.Rows {
			unchanged := int(row.Name[1]-'0') >= c.slowed
			if unchanged &&
				(*row.Significant || row.ValueDeltaCI[0]*row.ValueDeltaCI[1] > 0 || row.Undecided != (c.cause == CauseUnknown)) {
				t.Errorf("%s: %s is blamed: %+v", name, row.Name, row)
			}
			if *row.Significant && c.cause == CauseCode {
				flagged++
			}
		}
		if result.Common.Cause != c.cause || flagged != c.flagged ||
			warn.DriftOrChange.In(result.Diagnostics) != (c.cause == CauseUnknown) {
			t.Errorf("%s: %+v, %d rows flagged, %q", name, result.Common, flagged, result.Warnings)
		}
	}
}
