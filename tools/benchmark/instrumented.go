package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
)

func init() { suites["instrumented"] = instrumentedSuite }

func instrumentedSuite(s *session) {
	a, b := s.countedProgram("a", 1), s.countedProgram("b", 2)
	s.race("instrumented, top", 3, s.ours("top", a), tool("llvm-profdata", "show", "--topn=20", a), target{speedup: 1})
	s.race("instrumented, merge", 3, s.ours("merge", "--raw", a, b, "-o", "ours.profdata"),
		tool("llvm-profdata", "merge", a, b, "-o", "peer.profdata"), target{speedup: 1})
}

// countedProgram writes the indexed profile of 100,000 functions, of which a fifth ran.
func (s *session) countedProgram(name string, seed uint64) string {
	random, text := rand.New(rand.NewPCG(seed, 0)), bytes.NewBufferString(":ir\n")
	for i := range 100_000 {
		counters, limit := 1+i%15, uint64(1)
		if random.IntN(5) == 0 {
			limit <<= random.IntN(30)
		}
		fmt.Fprintf(text, "_ZN7browser8renderer10Node%06d6layoutERKNS_7ContextE\n%[1]d\n%d\n", i, counters)
		for range counters {
			fmt.Fprintln(text, random.Uint64N(limit))
		}
	}
	check(os.WriteFile(s.path(name), text.Bytes(), 0o644))
	s.execute(tool("llvm-profdata", "merge", name, "-o", name+".profdata"), nil)
	return name + ".profdata"
}
