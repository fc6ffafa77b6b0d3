package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	moremath "github.com/aclements/go-moremath/stats"

	"github.com/proflens/proflens/internal/testing/fixture"
)

// A command is a program with its arguments, and a file for its standard input.
type command struct {
	args  []string
	stdin string
}

// ours is a proflens command.
func (s *session) ours(args ...string) command {
	return command{args: append([]string{s.proflens}, args...)}
}

// tool is another program's command.
func tool(name string, args ...string) command {
	return command{args: append([]string{must(fixture.Tool(name))}, args...)}
}

func (s *session) path(name string) string { return filepath.Join(s.dir, name) }

// output runs a command and returns what it printed.
func (s *session) output(c command) string {
	var stdout bytes.Buffer
	s.execute(c, &stdout)
	return stdout.String()
}

// execute returns the command's wall time. A nil stdout discards its output.
func (s *session) execute(c command, stdout *bytes.Buffer) time.Duration {
	wall, _ := s.timed(c, stdout)
	return wall
}

// cpuSeconds is the user and system time of all the command's threads.
func (s *session) cpuSeconds(c command) float64 {
	_, cpu := s.timed(c, nil)
	return cpu.Seconds()
}

func (s *session) timed(c command, stdout *bytes.Buffer) (wall, cpu time.Duration) {
	cmd := exec.Command(c.args[0], c.args[1:]...)
	cmd.Dir = s.dir
	cmd.Env = append(os.Environ(), "HOME="+s.dir, "DEBUGINFOD_URLS=")
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	if stdout != nil {
		cmd.Stdout = stdout
	}
	if c.stdin != "" {
		input := must(os.Open(c.stdin))
		defer input.Close()
		cmd.Stdin = input
	}
	start := time.Now()
	if err := cmd.Run(); err != nil {
		check(fmt.Errorf("%s: %w\n%s", cmd, err, &stderr))
	}
	return time.Since(start), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
}

// peakMB asks GNU time, because a child of this process would inherit its peak.
func (s *session) peakMB(c command) float64 {
	report := s.path("peak")
	c.args = append([]string{"/usr/bin/time", "-f", "%M", "-o", report}, c.args...)
	s.execute(c, nil)
	return must(strconv.ParseFloat(strings.TrimSpace(string(must(os.ReadFile(report)))), 64)) / 1024
}

// A cost is a command's median wall time and its peak resident memory.
type cost struct {
	seconds, megabytes float64
}

// costs runs each command once for its memory, which also warms the page
// cache, and then in rounds whose order alternates.
func (s *session) costs(rounds int, commands ...command) []cost {
	costs := make([]cost, len(commands))
	times := make([][]float64, len(commands))
	for i, c := range commands {
		costs[i].megabytes = s.peakMB(c)
	}
	for round := range rounds {
		for i := range commands {
			if round%2 == 1 {
				i = len(commands) - 1 - i
			}
			times[i] = append(times[i], s.execute(commands[i], nil).Seconds())
		}
	}
	for i := range costs {
		costs[i].seconds = median(times[i])
	}
	return costs
}

func median(values []float64) float64 { return moremath.Sample{Xs: values}.Quantile(0.5) }

// A target is the least speed-up over a peer, and the most memory relative to
// it. A memory of 0 sets no target.
type target struct {
	speedup, memory float64
}

// race measures our command against a peer's and prints the ratios.
func (s *session) race(name string, rounds int, ours, peer command, want target) {
	costs := s.costs(rounds, ours, peer)
	speedup, memory := costs[1].seconds/costs[0].seconds, costs[0].megabytes/costs[1].megabytes
	figure(name+", speed", fmt.Sprintf("%.1f× (%.3f s against %.3f s)", speedup, costs[0].seconds, costs[1].seconds),
		fmt.Sprintf("≥ %g×", want.speedup), speedup >= want.speedup)
	measured := fmt.Sprintf("%.2f× (%.0f MB against %.0f MB)", memory, costs[0].megabytes, costs[1].megabytes)
	if want.memory == 0 {
		note(name+", memory", measured)
	} else {
		figure(name+", memory", measured, fmt.Sprintf("≤ %g×", want.memory), memory <= want.memory)
	}
}

// figure prints a measurement beside its target.
func figure(name, measured, target string, met bool) {
	verdict := "met"
	if !met {
		verdict = "MISSED"
	}
	note(name, fmt.Sprintf("%-44s target %s: %s", measured, target, verdict))
}

// note prints a measurement that has no target.
func note(name, measured string) { fmt.Printf("%-52s %s\n", name, measured) }
