package armvm_test

import (
	"regexp"
	"strconv"
	"strings"
)

// stackShare returns the share of the samples under the signal's handler that have all their callers.
func (g guest) stackShare(flags string) (r result, share float64) {
	g.Helper()
	r = g.record(flags + " ./dynamic stacks 200")
	g.analyze("convert --to folded -o stacks")
	whole := regexp.MustCompile(`(^|;)_start;.*;main;descend;descend;descend;(raise|gsignal);.*;sort;.*;order;loops;(once|thrice) `)
	var right, all float64
	for line := range strings.Lines(g.hostFile("stacks")) {
		if strings.Contains(line, "once ") || strings.Contains(line, "thrice ") {
			weight, _ := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndex(line, " "):]), 64)
			if all += weight; whole.MatchString(line) {
				right += weight
			}
		}
	}
	g.Logf("%s: %.3g of %v are complete; broken: %s", flags, r.CompleteStacks, r.Events, r.BrokenStacks)
	return r, right / all
}

func unwinding(g guest) {
	for _, flags := range []string{"--call-graph dwarf -e cycles:u -c 50021", "-g --branch-source software --overhead 90"} {
		if r, share := g.stackShare(flags); share != 1 || r.CompleteStacks < 0.98 {
			g.Errorf("%s: %g of the loops' stacks are right, and %g of all are complete", flags, share, r.CompleteStacks)
		}
	}
	r := g.record("--call-graph dwarf -e cycles:u -c 50021 ./dynamic binding 40")
	inLoader := 0.0
	for _, row := range g.top("--by dso").Rows {
		if strings.Contains(row.Name, "ld-linux") {
			inLoader += row.Share
		}
	}
	if inLoader < 0.5 || r.CompleteStacks < 0.98 {
		g.Errorf("with %g of the time in lazy binding, %g of the stacks are complete: %s", inLoader, r.CompleteStacks, r.BrokenStacks)
	}
	if _, share := g.stackShare("--call-graph fp -e cycles:u -c 500009"); share != 0 {
		g.Errorf("frame pointers gave %g of the stacks, so they did not need unwinding", share)
	}
}
