package bisect

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/proflens/proflens/internal/command/bisect/search"
	"github.com/proflens/proflens/internal/command/compile"
)

// blindForDeciders is the chance that heat says nothing of the culprit. A crash
// or a miscompile may come from any record.
const blindForDeciders = 0.35

// The exit statuses of a decider, as ChromeOS's afdo_prof_analysis.py has them.
// Like that, any other stops the search.
var (
	answers  = map[int]search.Answer{0: search.Good, 1: search.Bad, 125: search.Skip}
	outcomes = map[search.Answer]Outcome{search.Good: Good, search.Bad: Bad, search.Skip: Skipped}
)

func deciderCommand(decider string) string {
	if compile.Has(decider, "profile") {
		return decider
	}
	return strings.TrimSpace(decider) + " {profile}"
}

// askDecider is a whole bisection by the user's own judge.
func (s *session) askDecider(ctx context.Context) error {
	// It is taken once, so that all of a run's answers are kept under one name.
	judge := compile.Fingerprint(s.Decider)
	if proceed, err := s.decideEnds(ctx, judge); !proceed {
		return err
	}
	findings, err := search.Exact(s.order(s.Suspects, blindForDeciders), func(q search.Question) (search.Answer, error) {
		trial, err := s.splice(ForSearch, q.Taken)
		if err != nil {
			return search.Skip, err
		}
		s.clock.left = q.Left + 1
		return s.decide(ctx, judge, trial, q.Repeat)
	})
	s.report(findings)
	if findings.Ending != search.Explained || len(findings.Taken) == 0 {
		return err
	}
	_, repair, err := s.spliceRepair(findings.Taken) // the search's last trial
	repair.Serves, repair.Proven = true, findings.Contradictions == 0
	s.result.ExplainedShare, s.result.Repaired, s.result.Candidates = new(1.0), &repair, []Repair{repair}
	return err
}

// decideEnds reports whether the good profile is good and the bad one bad.
func (s *session) decideEnds(ctx context.Context, judge string) (gap bool, err error) {
	good, bad := s.ends()
	var said [2]search.Answer
	for i, end := range []Trial{good, bad} {
		// It gets a copy, because such scripts may take the file for their own.
		if end.Profile, err = s.store(copyOf(end.Profile)); err != nil {
			return false, err
		}
		if said[i], err = s.decide(ctx, judge, end, 0); err != nil {
			return false, err
		}
	}
	switch {
	case said[1] == search.Good:
		s.result.Status = NoGap
	case len(s.records) == 0:
		s.result.Status = Elsewhere
	default:
		return true, nil
	}
	return false, nil
}

func (s *session) decide(ctx context.Context, judge string, trial Trial, repeat int) (search.Answer, error) {
	began := time.Now()
	s.clock.say("deciding")
	key := compile.Digest(judge, filepath.Base(trial.Profile), strconv.Itoa(repeat))
	log := s.path("trials", key+".txt")
	status, known := recall[int](s.folder, key)
	if !known {
		path, err := compile.Readable(trial.Profile, s.path("profiles"))
		if err == nil {
			path, err = filepath.Abs(path)
		}
		if err != nil {
			return search.Skip, err
		}
		if status, err = compile.Shell(ctx, compile.Fill(deciderCommand(s.Decider), map[string]string{"profile": path}), log); err != nil {
			return search.Skip, err
		}
	}
	answer, understood := answers[status]
	// These are not kept: the user will mend the cause, and run it again.
	if problem := objection(trial, status, understood); problem != "" {
		return search.Skip, fmt.Errorf("%s; its output is in %s%s", problem, log, compile.LastLines(log))
	}
	trial.Outcome = outcomes[answer]
	if answer == search.Skip {
		trial.Reason = "the decider exited with status 125; its output is in " + log
	}
	s.result.History = append(s.result.History, trial)
	s.clock.count(began)
	if known || trial.Purpose == ForEnd && trial.Label == badEnd && answer == search.Good {
		return answer, nil
	}
	return answer, s.remember(key, status)
}

// objection says why a decider's status ends the bisection, if it does.
func objection(trial Trial, status int, understood bool) string {
	switch {
	case status == 127:
		return fmt.Sprintf("the decider exited with status 127 on %s: it asked to stop, or the shell found no such command. "+
			"The same command goes on from here", trial.Profile)
	case !understood:
		return fmt.Sprintf("the decider exited with status %d on %s, and only 0 (good), 1 (bad) and 125 (skip) are answers. "+
			"The same command goes on from here", status, trial.Profile)
	case trial.Purpose == ForEnd && answers[status] == search.Skip:
		return "the decider skips " + trial.Label + ", and both ends need an answer"
	case trial.Purpose == ForEnd && trial.Label == goodEnd && answers[status] == search.Bad:
		return "the decider calls the good profile bad, so there is nothing to bisect towards; check that --good and --bad are not swapped"
	}
	return ""
}
