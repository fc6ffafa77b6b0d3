package perfscript_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/perfscript"
)

func TestPeriodsAndUntakenEntriesOfStacks(t *testing.T) {
	const taken, soft = " 0x10/0x20/P/-/-/4/COND/SPEC_CORRECT_PATH ", " 0x10/0x20/-/-/-/0 "
	for line, want := range map[string]string{
		"p 7 1.5: 250 cycles:u: 10" + taken:                                       "period 250, 1 and 0",
		"p 7 1.5: 250 task-clock:u: 10" + soft:                                    "period 0, 1 and 0",
		"p 7 1.5: cycles: 10" + taken:                                             "period 0, 1 and 0",
		"       250               10" + taken:                                     "period 250, 1 and 0",
		"       250               10" + soft:                                      "period 0, 1 and 0",
		"p 7 1.5: c: 10 0x30/0x40/P/-/-/0//SPEC_WRONG_PATH" + taken:               "period 0, 1 and 1",
		"p 7 1.5: c:\n\t10 f (/p)\n 0x30/0x34/PN/-/-/0 0x30/0x34/N/-/-/0" + taken: "period 0, 1 and 2",
	} {
		var got string
		_, err := perfscript.Read(strings.NewReader(line), profile.ReadOptions{Branches: func(s *profile.BranchStack) {
			got = fmt.Sprintf("period %d, %d and %d", s.Period, len(s.Branches), s.Untaken)
		}})
		if err != nil || got != want {
			t.Errorf("%q: got %s, %v; want %s", line, got, err, want)
		}
	}
}
