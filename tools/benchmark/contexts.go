package main

import (
	"bytes"
	"fmt"
	"os"
	"slices"

	"github.com/proflens/proflens/internal/testing/fixture"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/llvm"
)

func init() { onRequest["convert-contexts"] = contextsAgainstProfgen }

// contextsAgainstProfgen gives both tools the same samples. The program has frames and no tail calls, so that its chains can be moved.
func contextsAgainstProfgen(s *session) {
	flags := slices.Concat(jsonFlags, probeFlags, []string{"-no-pie", "-fno-omit-frame-pointer",
		"-mno-omit-leaf-frame-pointer", "-fno-optimize-sibling-calls", "-mllvm", "-enable-shrink-wrap=false"})
	built := must(fixture.Cached("json", fmt.Sprint(flags, string(must(os.ReadFile(jsonSource)))), func(path string) error {
		s.output(tool("clang++", append(flags, "-o", path)...))
		return nil
	}))
	check(os.WriteFile(s.path("json"), must(os.ReadFile(built)), 0o755))
	recording := s.recordJSON("json", "-g")
	samples := s.samplesAsHardware(recording, "json")
	s.writeSamples(samples, "json", "samples.data", "samples.txt")
	note("nlohmann/json, samples", fmt.Sprint(len(samples)))

	s.convert("samples.data", "json", "llvm", "ours.prof", "--context")
	s.convert(recording, "json", "llvm", "recorded.prof", "--context")
	s.output(tool("llvm-profgen", "--perfscript", "samples.txt", "--binary", "json", "--format", "text", "--output", "theirs.prof",
		"--csspgo-preinliner=0", "--gen-cs-nested-profile=0", "--csprof-merge-cold-context=0"))
	read := func(name string) []*profile.Function {
		f, _, err := llvm.ReadFeedback(bytes.NewReader(must(os.ReadFile(s.path(name)))))
		check(err)
		return f.Functions
	}
	ours, theirs := read("ours.prof"), read("theirs.prof")
	note("contexts", fmt.Sprintf("%d against llvm-profgen's %d", len(ours), len(theirs)))
	note("llvm-profdata's similarity, ours trimmed and theirs not", fmt.Sprintf("%.1f%%", s.similarity("ours.prof", "theirs.prof")))
	common := 100 * inCommon(ours, theirs)
	figure("counts in common, theirs cut to our contexts", fmt.Sprintf("%.1f%%", common), "≥ 95%", common >= 95)
	note("the same, ours from the recording itself", fmt.Sprintf("%.1f%%", 100*inCommon(read("recorded.prof"), theirs)))
}

// inCommon compares the counts by context and position. Each of their contexts loses its outer callers until it is one of ours.
func inCommon(ours, theirs []*profile.Function) float64 {
	key := func(f *profile.Function, lost int) string { return fmt.Sprint(f.Callers[lost:], f.Name) }
	kept := map[string]bool{}
	for _, f := range ours {
		kept[key(f, 0)] = true
	}
	shares := func(functions []*profile.Function) map[string]float64 {
		counts, total := map[string]float64{}, 0.0
		for _, f := range functions {
			lost := 0
			for lost < len(f.Callers) && !kept[key(f, lost)] {
				lost++
			}
			for _, line := range f.Body {
				counts[fmt.Sprint(key(f, lost), line.Line)] += float64(line.Count)
				total += float64(line.Count)
			}
		}
		for place := range counts {
			counts[place] /= total
		}
		return counts
	}
	common, peer := 0.0, shares(theirs)
	for place, share := range shares(ours) {
		common += min(share, peer[place])
	}
	return common
}
