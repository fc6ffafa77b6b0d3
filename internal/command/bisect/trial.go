package bisect

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/command/bisect/search"
	"github.com/proflens/proflens/internal/instrumented/countfile"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile/merge"
)

// mostSuspects is how many are worth a place before the hottest records.
const mostSuspects = 8

// order puts the suspects' records first, and weighs all.
func (s *session) order(suspects []string, blind float64) search.Prior {
	first := 0
	for _, suspect := range suspects {
		if first == mostSuspects {
			break
		}
		i := slices.IndexFunc(s.records, func(r merge.Record) bool { return r.IsOf(suspect) })
		if i >= first {
			record := s.records[i]
			s.records = slices.Insert(slices.Delete(s.records, i, i+1), first, record)
			first++
		}
	}
	weights := make([]float64, len(s.records))
	for i, record := range s.records {
		weights[i] = max(record.Share, record.FromShare)
		s.result.Records = append(s.result.Records, record.Name)
	}
	return search.NewPrior(weights, first, blind)
}

func (s *session) names(records []int) []string {
	names := make([]string, len(records))
	for i, record := range records {
		names[i] = s.records[record].Name
	}
	return names
}

const goodEnd, badEnd = "the good profile", "the bad profile"

// ends are the trials of the two profiles as they are.
func (s *session) ends() (good, bad Trial) {
	return Trial{Purpose: ForEnd, Profile: s.Good, Label: goodEnd, Taken: len(s.records), Ranges: [][2]int{}},
		Trial{Purpose: ForEnd, Profile: s.Bad, Label: badEnd, Ranges: [][2]int{}}
}

// splice writes a trial's profile. It takes no copies, so that each count
// belongs to one record, and a culprit is not also found under another name.
func (s *session) splice(purpose Purpose, taken []int) (Trial, error) {
	names := s.names(taken)
	trial := Trial{Purpose: purpose, Taken: len(taken), Ranges: search.Ranges(taken), Label: s.label(taken)}
	var err error
	trial.Profile, err = s.store(func(w io.Writer) error { return s.splicer.Write(w, names, false) })
	return trial, err
}

// label names the taken records, or the others if that says more.
func (s *session) label(taken []int) string {
	some := func(first, count int) string {
		if count == 1 {
			return symname.Bare(s.records[first].Name)
		}
		return symname.Bare(s.records[first].Name) + " and " + words.Number(count-1) + " more"
	}
	firstLeft := 0
	for firstLeft < len(taken) && taken[firstLeft] == firstLeft {
		firstLeft++
	}
	left := len(s.records) - len(taken)
	switch {
	case len(taken) == 0:
		return "no record"
	case left == 0:
		return "every record"
	case left < len(taken):
		return "all but " + some(firstLeft, left)
	}
	return some(taken[0], len(taken))
}

// blend writes the bad profile with a share of the good one.
func (s *session) blend(percent int) (Trial, Repair, error) {
	trial := Trial{Purpose: ForRepair, Ranges: [][2]int{}, Label: fmt.Sprintf("a %d:%d blend", 100-percent, percent)}
	merged, err := merge.Merge([]merge.Input{{Path: s.Bad, Weight: float64(100 - percent)}, {Path: s.Good, Weight: float64(percent)}},
		merge.Options{})
	if err == nil {
		trial.Profile, err = s.store(merged.Write)
	}
	return trial, Repair{
		Path: trial.Profile, Functions: []string{}, Blend: new(float64(percent) / 100), Checks: []Check{},
		Command: s.mergeCommand(fmt.Sprintf("%s:%d", s.Bad, 100-percent), fmt.Sprintf("%s:%d", s.Good, percent)),
	}, err
}

// spliceRepair is splice with the command that writes the same bytes.
func (s *session) spliceRepair(taken []int) (Trial, Repair, error) {
	trial, err := s.splice(ForRepair, taken)
	if err != nil {
		return trial, Repair{}, err
	}
	names, args := s.names(taken), []string{s.Bad, "--from", s.Good}
	for _, name := range names {
		args = append(args, "--take", name)
	}
	for _, binary := range s.Binaries {
		args = append(args, "--binary", binary)
	}
	var alone, withCopies bytes.Buffer
	err = errors.Join(s.splicer.Write(&alone, names, false), s.splicer.Write(&withCopies, names, true))
	if !bytes.Equal(alone.Bytes(), withCopies.Bytes()) {
		args = append(args, "--no-copies")
	}
	return trial, Repair{Path: trial.Profile, Functions: names, Checks: []Check{}, Command: s.mergeCommand(args...)}, err
}

func (s *session) mergeCommand(args ...string) string {
	return words.Shell(slices.Concat([]string{"proflens", "merge"}, args, []string{"-o", "repaired" + s.extension})...)
}

var statuses = map[search.Ending]Status{
	search.Explained: Found, search.Spread: Spread, search.Unclear: Unclear, search.Inconsistent: Inconsistent, search.Elsewhere: Elsewhere,
}

// report puts a search's findings in the result, without their figures.
func (s *session) report(findings search.Findings) {
	s.result.Status = statuses[findings.Ending]
	for _, found := range findings.Culprits {
		culprit := Culprit{Functions: s.names(found.Records), Unresolved: found.Unresolved}
		for _, i := range found.Records {
			var heat Heat
			if s.records[i].InFrom {
				heat.Good = &s.records[i].FromShare
			}
			if s.records[i].InBase {
				heat.Bad = &s.records[i].Share
			}
			culprit.Heats = append(culprit.Heats, heat)
		}
		s.result.Culprits = append(s.result.Culprits, culprit)
	}
	if findings.Contradictions > 0 {
		s.result.Diagnostics.Add(warn.DeciderInconsistent.New(words.Count(findings.Contradictions, "time")))
	}
}

// finish counts the trials, and gives the repaired profile its name.
func (s *session) finish() error {
	r, profiles := s.result, map[string]bool{}
	var skipped []Trial
	for _, trial := range r.History {
		profiles[trial.Profile] = true
		if trial.Outcome == Skipped {
			skipped = append(skipped, trial)
		}
	}
	r.Trials, r.Builds = len(r.History), len(profiles)
	if len(skipped) > 0 {
		r.Diagnostics.Add(warn.TrialsSkipped.New(words.Count(len(skipped), "trial"), skipped[0].Reason))
	}
	path := s.path("repaired" + s.extension)
	// An earlier repair may be this run's input.
	for n := 2; sameFile(path, s.Good) || sameFile(path, s.Bad); n++ {
		path = s.path(fmt.Sprint("repaired-", n, s.extension))
	}
	if r.Repaired == nil {
		return nil
	}
	trial := r.Repaired.Path
	r.Repaired.Path = path
	return countfile.Save(path, copyOf(trial))
}

func sameFile(a, b string) bool {
	first, err := os.Stat(a)
	second, otherErr := os.Stat(b)
	return err == nil && otherErr == nil && os.SameFile(first, second)
}
