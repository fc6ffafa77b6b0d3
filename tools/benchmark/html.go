package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/proflens/proflens/internal/testing/browser"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/pprof"
)

func init() { suites["html"] = openLargeReports }

const manyFunctions = 100_000

// largeProfile samples every one of many functions with long names, on three
// lines each, in a call tree.
func (s *session) largeProfile(name string, seed uint64) string {
	const lines, fanOut = 3, 7
	random := rand.New(rand.NewPCG(seed, 0))
	p := &profile.Profile{Events: []profile.Event{{Name: "cpu-clock", Unit: "nanoseconds"}},
		Mappings: []*profile.Mapping{{Path: "/opt/large"}}}
	for f := range manyFunctions {
		symbol := &profile.Symbol{Name: fmt.Sprintf("engine::part%d::Table<std::vector<Key%x>>::find%d(std::string_view) const",
			f%97, f*7919, f)}
		var callers []int32
		for caller := f; caller > 0; {
			caller = (caller - 1) / fanOut
			callers = append(callers, int32(caller*lines))
		}
		for line := range lines {
			count := 1 + random.Int64N(3) + int64(1e6/(f+100))
			p.Samples = append(p.Samples,
				profile.Sample{Stack: append([]int32{int32(len(p.Locations))}, callers...), Count: count, Value: count * 250_000})
			frame := profile.Frame{Function: symbol.Name, File: fmt.Sprintf("/src/part%d.cc", f%97), Line: f/10 + line + 1}
			p.Locations = append(p.Locations,
				profile.Location{Mapping: p.Mappings[0], Symbol: symbol, Frames: []profile.Frame{frame}, Confidence: profile.Exact})
		}
	}
	file := must(os.Create(s.path(name)))
	check(pprof.Write(file, p))
	check(file.Close())
	return file.Name()
}

func openLargeReports(s *session) {
	const writes, rounds = 3, 5
	base, test := s.largeProfile("base.pprof", 1), s.largeProfile("test.pprof", 2)
	tab, cancel := browser.Start(context.Background())
	defer cancel()
	for _, args := range [][]string{{"top", base}, {"diff", base, test}} {
		page := s.path(args[0] + ".html")
		var asText, asPage []float64
		for range writes {
			asText = append(asText, s.cpuSeconds(s.ours(args...)))
			asPage = append(asPage, s.cpuSeconds(s.ours(append(args, "-o", page)...)))
		}
		figure(args[0]+" of 100,000 functions: writing, CPU time",
			fmt.Sprintf("%.1f s (as text %.1f s), %.1f MB", median(asPage), median(asText), float64(must(os.Stat(page)).Size())/1e6),
			"≤ 2 s", median(asPage) <= 2)
		var seconds []float64
		for range rounds {
			check(chromedp.Do(tab, chromedp.Navigate("about:blank"), chromedp.EmulateViewport(1400, 1000)))
			start := time.Now()
			check(browser.Open(tab, page))
			seconds = append(seconds, time.Since(start).Seconds())
		}
		if must(chromedp.Run(tab, chromedp.Evaluate[bool](`document.querySelector(".failure") !== null`))) {
			check(fmt.Errorf("a part of %s was not drawn", page))
		}
		figure(args[0]+" of 100,000 functions: opening", fmt.Sprintf("%.2f s", median(seconds)), "≤ 2 s", median(seconds) <= 2)
	}
}
