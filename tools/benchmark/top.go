package main

import (
	"fmt"
	"os"
	"time"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/internal/testing/fixture"
	"github.com/proflens/proflens/profile"
)

func init() {
	suites["top"] = topAgainstPerf
	suites["top-line"] = topByLine
	suites["top-scale"] = topOnMoreSamples
	suites["top-2gb"] = topOnHugeRecording
}

func perfReport(recording string, args ...string) command {
	return tool("perf", append([]string{"report", "--stdio", "-i", recording}, args...)...)
}

func topAgainstPerf(s *session) {
	recording := s.pythonRecording()
	s.race("top against perf report", 31, s.ours("top", recording), perfReport(recording), target{speedup: 15, memory: 2})
}

func topByLine(s *session) {
	recording := s.pythonRecording()
	s.outrun("top --by line against --sort srcline", s.ours("top", "--by", "line", recording),
		perfReport(recording, "--sort", "srcline"), 100)
}

func topOnMoreSamples(s *session) {
	recording, longer := s.pythonRecording(), s.path("longer.data")
	lengthen(recording, longer, 10)
	costs := s.costs(7, s.ours("top", recording), s.ours("top", longer))
	slower, larger := costs[1].seconds/costs[0].seconds, costs[1].megabytes/costs[0].megabytes
	figure("top on ten times the samples, time",
		fmt.Sprintf("%.1f× (%.3f s against %.3f s)", slower, costs[1].seconds, costs[0].seconds), "≤ 10×", slower <= 10)
	note("top on ten times the samples, memory",
		fmt.Sprintf("%.2f× (%.0f MB against %.0f MB)", larger, costs[1].megabytes, costs[0].megabytes))
}

// topOnHugeRecording repeats a real recording with call chains up to 2 GB.
func topOnHugeRecording(s *session) {
	engine, short, huge := must(fixture.Duktape("-fno-omit-frame-pointer")), s.path("short.data"), s.path("huge.data")
	s.output(tool("perf", "record", "-q", "-N", "-g", "-e", "cpu-clock:u", "-F", "20000",
		"-o", short, engine, fixture.Workload("field.js"), "200"))
	lengthen(short, huge, int(2<<30/must(os.Stat(short)).Size())+1)
	note("top on the recording that is repeated, memory", fmt.Sprintf("%.0f MB", s.peakMB(s.ours("top", short))))
	if hottest := resultOf[compare.TopResult](s, "top", huge).Rows[0]; hottest.Confidence != profile.Exact {
		check(fmt.Errorf("the hottest function was not named: %s", hottest.Reason))
	}
	s.outrun("top on 2 GB against perf report", s.ours("top", huge), perfReport(huge), 10)
}

// outrun is race against a peer that is too slow to run twice, or to its end.
// If it is stopped, the speed-up is a lower bound.
func (s *session) outrun(name string, ours, peer command, want float64) {
	our := s.costs(3, ours)[0]
	patience := max(time.Minute, time.Duration(2*want*our.seconds)*time.Second)
	peer.args = append([]string{"sh", "-c", `timeout -k 1 "$0" "$@"; case $? in 0 | 124 | 137) ;; *) exit 1 ;; esac`,
		fmt.Sprint(patience.Seconds())}, peer.args...)
	took := s.execute(peer, nil)
	speedup := took.Seconds() / our.seconds
	measured := fmt.Sprintf("%.0f× (%.3f s against %.1f s)", speedup, our.seconds, took.Seconds())
	if took >= patience {
		measured = fmt.Sprintf("> %.0f× (%.3f s; the peer was stopped at %.0f s)", speedup, our.seconds, took.Seconds())
	}
	figure(name+", speed", measured, fmt.Sprintf("≥ %g×", want), speedup >= want)
	note(name+", memory", fmt.Sprintf("%.0f MB", our.megabytes))
}
