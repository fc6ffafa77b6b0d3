package crosscheck

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/proflens/proflens/internal/binary/module"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/symbolize/crosscheck/internal/witness"
)

// What the slower witnesses are asked is bounded, to answer in about a second.
const (
	maxFiles            = 3
	maxAddressesPerFile = 64
	// minFileShare is the least share of the samples for which a file is asked
	// about, unless it is in dispute.
	minFileShare = 0.02
	// maxUntimedSamples is the most for which perf looks up every sample's line.
	maxUntimedSamples = 2000
	witnessTimeLimit  = 15 * time.Second
)

// A toolFrames is one tool's frames for some sites.
type toolFrames map[*site][]witness.Frame

// hearWitnesses asks the tools that take addresses, and perf for its lines.
func (q *checker) hearWitnesses(ctx context.Context, perf *perfRun) {
	files := q.chooseSites()
	asked := slices.Concat(files...)
	q.spotChecked = samplesOf(asked)
	type hearing struct {
		tool, subject string
		wait          func() (toolFrames, error)
	}
	var hearings []hearing
	if perf != nil && q.heard {
		hearings = append(hearings, hearing{perfName, "lines", q.askPerfForLines(ctx, perf, asked)})
	}
	var absent []string
	for _, name := range []string{"llvm-symbolizer", "addr2line", "nm", "pprof"} {
		if tool, found := witness.Find(name); found {
			hearings = append(hearings, hearing{name, "functions", askAbout(ctx, tool, files)})
		} else {
			absent = append(absent, name)
		}
	}
	for _, h := range hearings {
		said, err := h.wait()
		if err != nil {
			q.skipped(h.tool, h.subject, err.Error())
			continue
		}
		q.weigh(h.tool, asked, said)
	}
	for _, name := range absent {
		q.skipped(name, "functions", "it is not installed")
	}
}

// chooseSites returns, for a few files, the sites in dispute and the hottest,
// spread over the functions.
func (q *checker) chooseSites() (files [][]*site) {
	disputed := map[*site]bool{}
	for _, group := range q.groupDisputes() {
		disputed[group[0].site] = group[0].kind != KindMissingName
	}
	sites := q.sitesWhere(func(s *site) bool {
		return s.binary() != nil && s.binary().File.Info != nil && (s.Symbol != nil || disputed[s])
	})
	rank, seen := map[*site]int{}, map[*profile.Symbol]int{}
	for _, s := range sites {
		seen[s.Symbol]++
		if !disputed[s] {
			const perFunction = 4
			rank[s] = 1 + (seen[s.Symbol]-1)/perFunction
		}
	}
	for _, file := range groupBy(sites, (*site).binary) {
		if slices.ContainsFunc(file, func(s *site) bool { return disputed[s] }) ||
			float64(samplesOf(file)) >= minFileShare*float64(q.result.Samples) {
			files = append(files, file)
		}
	}
	slices.SortStableFunc(files, func(a, b []*site) int { return cmp.Compare(samplesOf(b), samplesOf(a)) })
	files = files[:min(len(files), maxFiles)]
	for i, file := range files {
		slices.SortStableFunc(file, func(a, b *site) int { return rank[a] - rank[b] })
		files[i] = file[:min(len(file), maxAddressesPerFile)]
	}
	return files
}

// describedBy returns the file that holds a binary's symbols. Naming it keeps a
// witness from searching for one, and so tests its reading alone.
func describedBy(binary *module.Module) (path string, stripped bool) {
	file := binary.File
	if !file.Has(".debug_info") && binary.DebugFile() != nil {
		file = binary.DebugFile()
	}
	return absolute(file.Path), !file.Has(".symtab")
}

func askAbout(ctx context.Context, tool witness.Tool, files [][]*site) func() (toolFrames, error) {
	var questions []func(context.Context) ([][]witness.Frame, error)
	for _, sites := range files {
		binary := sites[0].binary()
		path, stripped := describedBy(binary)
		question, locations := witness.Question{Path: path}, []*profile.Location{}
		for _, s := range sites {
			question.Addresses, locations = append(question.Addresses, s.LinkAddress), append(locations, s.Location)
		}
		debugOnly := binary.File.DebugOnly()
		questions = append(questions, func(ctx context.Context) ([][]witness.Frame, error) {
			switch {
			case tool.Name == "nm":
				return tool.NM(ctx, question, stripped)
			case tool.Name == "addr2line":
				return tool.Addr2line(ctx, question)
			case tool.Name != "pprof":
				return tool.LLVMSymbolizer(ctx, question)
			case debugOnly:
				return nil, nil
			}
			return tool.Pprof(ctx, absolute(binary.Path), locations)
		})
	}
	return inBackground(ctx, witnessTimeLimit, func(ctx context.Context) (toolFrames, error) {
		said := toolFrames{}
		for i, ask := range questions {
			answers, err := ask(ctx)
			if err != nil {
				return nil, err
			}
			for j, frames := range answers {
				said[files[i][j]] = frames
			}
		}
		return said, nil
	})
}

// askPerfForLines leaves out the sites that perf misnames, whose lines are wrong
// for the same reason.
func (q *checker) askPerfForLines(ctx context.Context, perf *perfRun, sites []*site) func() (toolFrames, error) {
	sites = slices.DeleteFunc(slices.Clone(sites), func(s *site) bool {
		return s.perf == nil || s.Symbol == nil || !q.accepts(s, s.perf.Name) || innermostLine(s.frames()) == nil
	})
	var answers []*witness.Answer
	for _, s := range sites {
		answers = append(answers, s.perf)
	}
	tooSlow := !perf.timed && (q.filtered || q.result.Samples > maxUntimedSamples)
	return inBackground(ctx, witnessTimeLimit, func(ctx context.Context) (toolFrames, error) {
		if len(answers) == 0 {
			return nil, nil
		}
		if tooSlow {
			return nil, fmt.Errorf("without timestamps perf must look up the line of every sample, "+
				"which is too slow for more than %s", words.Number(maxUntimedSamples))
		}
		sources, err := perf.Sources(ctx, answers, perf.timed)
		said := toolFrames{}
		for _, s := range sites {
			said[s] = sources[s.perf]
		}
		return said, err
	})
}
