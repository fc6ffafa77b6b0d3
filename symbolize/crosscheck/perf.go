package crosscheck

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/perfreport"
	"github.com/proflens/proflens/symbolize/crosscheck/internal/witness"
)

const perfName = "perf"

// A perfRun is the installed perf at work on the recording.
type perfRun struct {
	witness.Perf
	// timed is set if the samples have timestamps.
	timed  bool
	names  func() ([]*witness.Answer, error)
	report func() ([]byte, error)
}

// inBackground starts work, and returns the function that waits for it.
func inBackground[T any](ctx context.Context, limit time.Duration, work func(context.Context) (T, error)) func() (T, error) {
	wait := sync.OnceValues(func() (T, error) {
		ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it took more than %v", limit.Round(time.Second)))
		defer cancel()
		return work(ctx)
	})
	go wait() //nolint:errcheck // the next caller gets the same error
	return wait
}

// startPerf returns nil if perf is not installed.
func (q *checker) startPerf(ctx context.Context, recording string) *perfRun {
	tool, found := witness.Find(perfName)
	if !found {
		return nil
	}
	first := func(paths []string) string {
		if len(paths) == 0 {
			return ""
		}
		return absolute(paths[0])
	}
	paths := q.finder.Options()
	kernels := slices.DeleteFunc(slices.Clone(paths.Binaries), func(path string) bool {
		return !strings.HasPrefix(filepath.Base(path), "vmlinux")
	})
	run := &perfRun{
		Perf: witness.Perf{
			Tool: tool, Recording: recording,
			Symfs: first(paths.SymFS), BuildIDDir: first(paths.BuildIDDirs), Vmlinux: first(kernels),
		},
		timed: q.profile.Duration > 0 || q.options.Time != "",
	}
	// perf needs about 2 µs a sample. The limit is only for one that hangs.
	limit := 2 * time.Minute
	for _, sample := range q.profile.Samples {
		limit += time.Duration(sample.Count) * 100 * time.Microsecond
	}
	run.names = inBackground(ctx, limit, func(ctx context.Context) ([]*witness.Answer, error) { return run.Names(ctx, run.timed) })
	run.report = inBackground(ctx, limit, run.Report)
	return run
}

func absolute(path string) string {
	if full, err := filepath.Abs(path); err == nil {
		return full
	}
	return "./" + path
}

// hearPerf compares perf script's name for every address with ours.
func (q *checker) hearPerf(perf *perfRun) {
	if perf == nil {
		q.skipped(perfName, "functions", "perf is not installed; install it, or give a saved listing with --report")
		return
	}
	answers, err := perf.names()
	if err != nil {
		q.skipped(perfName, "functions", err.Error())
		return
	}
	byAddress, theirs := map[uint64][]*witness.Answer{}, int64(0)
	for _, answer := range answers {
		byAddress[answer.Address] = append(byAddress[answer.Address], answer)
		theirs += answer.Samples
	}
	var t tally
	for _, sites := range groupBy(q.sites, func(s *site) uint64 { return s.Address }) {
		q.pair(sites, byAddress[sites[0].Address], &t)
	}
	note := ""
	if !q.filtered && theirs != q.result.Samples {
		note = fmt.Sprintf("perf lists %s, and we count %s", words.Count(theirs, "sample"), words.Number(q.result.Samples))
	}
	q.heard = true
	q.checked(perfName, "functions", "addresses", t, note)
	q.hearPerfReport(perf, answers)
}

// pair shares out perf's samples at one address among our sites there. There are
// several where processes or libraries had the address in turn, so the likeliest
// pairs are made first.
func (q *checker) pair(sites []*site, answers []*witness.Answer, t *tally) {
	left := make([]int64, len(answers))
	for i, answer := range answers {
		left[i] = answer.Samples
	}
	for _, s := range sites {
		s.unverified = s.samples
	}
	samePath := func(s *site, a *witness.Answer) bool { return s.Mapping != nil && s.Mapping.Path == a.Path }
	sameName := func(s *site, a *witness.Answer) bool {
		return s.Symbol == nil && a.Name == "" || q.isCalled(s.Symbol, a.Name)
	}
	doubted := map[*site]int64{}
	for _, fits := range []func(*site, *witness.Answer) bool{
		func(s *site, a *witness.Answer) bool { return samePath(s, a) && sameName(s, a) },
		samePath, sameName,
		func(*site, *witness.Answer) bool { return true },
	} {
		for _, s := range sites {
			for i, answer := range answers {
				if samples := min(s.unverified, left[i]); samples > 0 && fits(s, answer) {
					s.unverified, left[i], s.perf = s.unverified-samples, left[i]-samples, cmp.Or(s.perf, answer)
					differs, settled := q.judgePerf(s, answer, samples)
					if t.add(differs); !settled {
						doubted[s] += samples
					}
				}
			}
		}
	}
	for s, samples := range doubted {
		s.unverified += samples
	}
}

// judgePerf weighs perf's name for some of a site's samples.
func (q *checker) judgePerf(s *site, answer *witness.Answer, samples int64) (differs, settled bool) {
	d := dispute{tool: perfName, kind: KindFunction, site: s, claimed: answer.Name, actual: s.name(), samples: samples}
	if isPlaceholder(answer.Name) && !q.isCalled(s.Symbol, answer.Name) {
		d.claimed = ""
	}
	switch {
	case d.claimed == "" && s.Symbol == nil:
		return false, !s.unreadable()
	case d.claimed == "":
		d.kind, d.claimed, d.guess = KindMissingName, cmp.Or(answer.Name, unknownName), q.whyNameless(s)
	case s.Symbol != nil && q.accepts(s, d.claimed):
		s.votes = append(s.votes, vote{perfName, KindFunction, d.claimed, true})
		q.noteFolding(d)
		return false, true
	default:
		s.votes = append(s.votes, vote{perfName, KindFunction, d.claimed, false})
		d.guess = q.explain(q.nameGuesses(s), d.claimed, &answer.Offset)
	}
	q.disputes = append(q.disputes, d)
	return true, d.kind == KindMissingName || d.isDisagreement()
}

// noteFolding adds a mild finding where one name stands for several functions.
func (q *checker) noteFolding(d dispute) {
	s := d.site
	if len(s.Symbol.Aliases) > 0 && s.folded() {
		d.kind, d.guess = KindFoldedCode, guess{fault: foldedCode}
		var names []string
		for _, name := range namesOf(s.Symbol) {
			names = append(names, q.shown(name))
		}
		d.actual = strings.Join(names, ", ")
		q.disputes = append(q.disputes, d)
	}
}

func (s *site) folded() bool {
	return s.binary() != nil && s.binary().DWARF() != nil && s.binary().DWARF().Folded(s.LinkAddress)
}

// hearPerfReport makes sure that the command which people read says what perf
// script said. They find symbols by different paths.
func (q *checker) hearPerfReport(perf *perfRun, answers []*witness.Answer) {
	const subject = "perf report against perf script"
	text, err := perf.report()
	var listing *profile.Profile
	if err == nil {
		listing, err = perfreport.Read(bytes.NewReader(text), profile.ReadOptions{})
	}
	if err != nil {
		q.skipped(perfName, subject, err.Error())
		return
	}
	scripted := map[string]int64{}
	for _, answer := range answers {
		scripted[strings.Join(strings.Fields(answer.Name), "")] += answer.Samples
	}
	var t tally
	rows := listedRows(listing, 0)
	differing := map[string]bool{}
	for _, r := range rows {
		// A name with a run of spaces does not survive the listing's columns.
		differs := r.label != "" && !strings.Contains(r.label, " ") && r.samples > scripted[r.label]
		t.add(differs)
		differing[r.label] = differs
	}
	q.checked(perfName, subject, "rows", t, "")
	if t.differing > 0 && !q.filtered {
		q.compareListing("perf report", listing, func(r *row) bool { return differing[r.label] })
	}
}
