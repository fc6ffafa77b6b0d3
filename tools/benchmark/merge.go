package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/proflens/proflens/internal/testing/fixture"
)

func init() { suites["merge"] = mergeSuite }

func mergeSuite(s *session) {
	android := func(name string) string { return fixture.Shared("corpus", "llvmprof", "android-"+name+".afdo") }
	older, newer := android("linker_arm64-2023-11"), android("linker_arm64-2024-03")
	profdata := func(args ...string) command {
		return tool("llvm-profdata", append([]string{"merge", "--sample", "--extbinary", "-o", "peer.afdo"}, args...)...)
	}
	s.race("merge, 2 profiles", 21, s.ours("merge", older+":75", newer+":25", "-o", "ours.afdo"),
		profdata("--weighted-input=75,"+older, "--weighted-input=25,"+newer), target{speedup: 1})

	fleet := func(size int) string {
		paths := []string{android("libutils-2023-11"), android("libutils-2024-03"), android("libc++-2024-03"), android("liblog-2024-03")}
		list := s.path(fmt.Sprint("fleet", size))
		check(os.WriteFile(list, []byte(strings.Repeat(strings.Join(paths, "\n")+"\n", size/len(paths))), 0o644))
		return list
	}
	few, many := s.ours("merge", "-f", fleet(200), "-o", "ours.afdo"), s.ours("merge", "-f", fleet(2000), "-o", "ours.afdo")
	s.race("merge, 2,000 profiles", 3, many, profdata("-f", fleet(2000)), target{speedup: 1})
	note("merge, memory for 200 and 2,000 profiles", fmt.Sprintf("%.0f MB and %.0f MB", s.peakMB(few), s.peakMB(many)))
}
