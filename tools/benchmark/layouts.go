package main

import (
	"fmt"
	"os"

	"github.com/proflens/proflens/compare/scores"
)

func init() { onRequest["layouts"] = layoutsSuite }

// luckySource does up to 10% more work, by nothing but the address of a function.
const luckySource = `#include <stdlib.h>
#define PAD(n) int pad##n(void) { __asm__ volatile(".skip 16 * " #n ", 0x90"); return n; }
PAD(1) PAD(2) PAD(4) PAD(8) PAD(16) PAD(32) PAD(64) PAD(128) PAD(256) PAD(512)
__attribute__((noinline)) void work(long n) {
	for (unsigned long x = 1; n > 0; n--) { x = x * 6364136223846793005 + 1; __asm__ volatile("" : "+r"(x)); }
}
int main(int argc, char **argv) {
	work(atol(argv[1]) * (1000 + ((unsigned long)work * 0x9e3779b97f4a7c15 >> 40) % 101));
	return 0;
}
`

// layoutsSuite links one object anew for each side of each trial. hyperfine gets the first link of each.
func layoutsSuite(s *session) {
	const layouts, runs = 8, 32
	check(os.WriteFile(s.path("lucky.c"), []byte(luckySource), 0o644))
	s.output(tool("gcc", "-O2", "-fno-pie", "-ffunction-sections", "-c", "lucky.c"))
	var same, slower []duel
	var spreads []float64
	seed := 0
	for range setting("TRIALS", 20) {
		for _, side := range []string{"a", "b"} {
			for layout := 1; layout <= layouts; layout++ {
				seed++
				s.output(tool("gcc", "-no-pie", "-fuse-ld=mold", fmt.Sprint("-Wl,--shuffle-sections=", seed),
					"-o", fmt.Sprint(side, layout), "lucky.o"))
			}
		}
		trial := func(work string) duel {
			return duel{
				s.verdict("--slice", "--warmup-time=0", fmt.Sprint("--layouts=", layouts), fmt.Sprint("--runs=", runs),
					"./a{layout} 10000", "./b{layout} "+work),
				s.hyperfine(runs, "./a1 10000", "./b1 "+work).Comparisons[0],
			}
		}
		same, slower = append(same, trial("10000")), append(slower, trial("10600"))
		spreads = append(spreads, *same[len(same)-1].ours.Layouts.SD)
	}
	note("SD of the ratio between layouts", fmt.Sprintf("%.1f%% (median; 3.9%% is planted)", 100*median(spreads)))
	countDuels("links of the same object differ", same, func(c scores.Comparison) bool { return c.Significant }, 0, 0.1)
	countDuels("6% more work is found", slower, func(c scores.Comparison) bool { return c.Verdict == scores.Worsened }, 0.8, 1)
}
