package judge

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

type edit func(*Trial)

func about(value, width float64) Estimate {
	return Estimate{value, [2]float64{value - width, value + width}}
}

// trial is a build whose hot code changed, and that loses a fraction of its time, all of it in parse.
func trial(loss, width float64, edits ...edit) Trial {
	score := &Score{Metric: "wall", Loss: new(about(loss, width)), P: 0.5, Worse: loss > 0, Interleaved: true}
	if score.Significant = score.Loss.sign() != 0; score.Significant {
		score.P = 0.0001
	}
	t := Trial{
		Base: "old", Build: "new", Score: score, Job: Job{Output: SameOutput},
		Time:      &TimeSplit{User: about(loss, width), Kernel: about(0, 0.001), OffCPU: about(0, 0.001), BaseCPUs: 1, BuildCPUs: 1},
		Code:      Code{Binaries: []string{"app"}, Changed: 1, Ran: []string{"parse"}, Watched: true, Hot: true},
		Functions: []Function{{Name: "eval", Loss: loss / 5}, {Name: "parse", Loss: loss, Significant: true}},
	}
	for _, edit := range edits {
		edit(&t)
	}
	return t
}

func code(c Code) edit { return func(t *Trial) { t.Code = c } }
func job(j Job) edit   { return func(t *Trial) { t.Job = j } }

func functions(list ...Function) edit {
	return func(t *Trial) {
		t.Functions = []Function{}
		for _, f := range list {
			f.Significant = true
			t.Functions = append(t.Functions, f)
		}
	}
}

// offCPU moves a part of the loss off the CPU.
func offCPU(loss, baseCPUs, buildCPUs float64) edit {
	return func(t *Trial) {
		t.Time.OffCPU, t.Time.BaseCPUs, t.Time.BuildCPUs = about(loss, 0.01), baseCPUs, buildCPUs
		t.Time.User = about((1+t.Score.Loss.Value)*buildCPUs-baseCPUs, 0.01)
		t.Time.CPUs = about(buildCPUs-baseCPUs, 0.01)
	}
}

var (
	identical = code(Code{})
	relinked  = code(Code{Binaries: []string{"app"}})
	coldEdit  = code(Code{Binaries: []string{"app"}, Changed: 1, Ran: []string{"main"}, Watched: true})
	layouts   = func(t *Trial) { t.Score.Layouts = 8 }
	untimed   = func(t *Trial) { t.Score, t.Time = nil, nil }
)

func TestOutcomes(t *testing.T) {
	for name, c := range map[string]struct {
		trial Trial
		want  Outcome
	}{
		"slower":                          {trial(0.05, 0.01), Worse},
		"faster":                          {trial(-0.05, 0.01), Better},
		"sharply equal":                   {trial(0, 0.015), Equal},
		"room for a loss":                 {trial(0.01, 0.015), Unclear},
		"room for a gain":                 {trial(-0.01, 0.015), Unclear},
		"no interval":                     {trial(0, 0.01, func(t *Trial) { t.Score.Loss = nil }), Unclear},
		"not timed":                       {trial(0, 0, untimed), Unmeasured},
		"faster, with another answer":     {trial(-0.7, 0.01, job(Job{Output: Differs})), OtherJob},
		"output that varies":              {trial(0.2, 0.01, job(Job{Output: Varies})), Worse},
		"the build crashes":               {trial(0, 0, untimed, job(Job{BuildFailure: "killed"})), OtherJob},
		"the base crashes":                {trial(0, 0, untimed, job(Job{BaseFailure: "killed"})), OtherJob},
		"both fail":                       {trial(0, 0, untimed, job(Job{BaseFailure: "1", BuildFailure: "1"})), Unmeasured},
		"copies, in noise":                {trial(0, 0.3, identical), Equal},
		"copies, by chance":               {trial(0.05, 0.04, identical, func(t *Trial) { t.Score.P = 0.01 }), Equal},
		"copies that do differ":           {trial(0.5, 0.01, identical), Unattributed},
		"copies with other data":          {trial(0.05, 0.01, code(Code{Inputs: []string{"tuning.conf"}})), Worse},
		"copies, libraries unknown":       {trial(0.05, 0.01, code(Code{Unknown: "why"})), Worse},
		"relinked":                        {trial(0.5, 0.01, relinked), Moved},
		"relinked, and faster":            {trial(-0.05, 0.01, relinked), Moved},
		"relinked, in noise":              {trial(0, 0.05, relinked), Equal},
		"relinked, in much noise":         {trial(0, 0.3, relinked), Unclear},
		"relinked, and waiting":           {trial(0.5, 0.01, relinked, offCPU(0.5, 1, 0.7)), Unattributed},
		"relinked, in every layout":       {trial(0.05, 0.01, relinked, layouts), Unattributed},
		"dead code changed":               {trial(0.5, 0.01, code(Code{Binaries: []string{"app"}, Changed: 3, Watched: true})), Moved},
		"changed code that was not seen":  {trial(0.5, 0.01, code(Code{Binaries: []string{"app"}, Changed: 3})), Worse},
		"a constant changed":              {trial(0.5, 0.01, code(Code{Binaries: []string{"app"}, Data: []string{"rounds"}})), Worse},
		"the caller changed, a large gap": {trial(0.5, 0.01, coldEdit), Worse},
		"the caller changed, a small gap": {trial(0.03, 0.01, coldEdit), Unattributed},
		"the same, in every layout":       {trial(0.03, 0.01, coldEdit, layouts), Worse},
		"the same, and waiting":           {trial(0.03, 0.01, coldEdit, offCPU(0.03, 1, 0.97)), Worse},
		"the same, without recordings":    {trial(0.03, 0.01, coldEdit, func(t *Trial) { t.Functions = nil }), Worse},
	} {
		if _, got := Trials([]Trial{c.trial}, 0.02); got[0].Outcome != c.want {
			t.Errorf("%s: got %s, want %s", name, got[0].Outcome, c.want)
		}
	}
}

func TestVerdicts(t *testing.T) {
	worse, better, equal := trial(0.05, 0.01), trial(-0.05, 0.01), trial(0, 0.01)
	third := func(t Trial) Trial { t.Build = "third"; return t }
	for name, c := range map[string]struct {
		trials []Trial
		want   Verdict
	}{
		"nothing":                    {nil, Inconclusive},
		"equal":                      {[]Trial{equal, equal}, Same},
		"equal and unclear":          {[]Trial{equal, trial(0, 0.1)}, Inconclusive},
		"worse on one":               {[]Trial{equal, worse}, Regression},
		"worse, and one not timed":   {[]Trial{trial(0, 0, untimed), worse}, Regression},
		"better on one":              {[]Trial{better, equal}, Improvement},
		"better, and one not timed":  {[]Trial{better, trial(0, 0, untimed)}, Inconclusive},
		"better, a small doubt":      {[]Trial{better, trial(0, 0.03)}, Improvement},
		"better, a large doubt":      {[]Trial{better, trial(0, 0.1)}, Inconclusive},
		"better and worse":           {[]Trial{better, worse}, Tradeoff},
		"worse, and broken":          {[]Trial{worse, trial(-0.5, 0.01, job(Job{Output: Differs}))}, Inconclusive},
		"relinked, either way":       {[]Trial{trial(0.05, 0.01, relinked), trial(-0.05, 0.01, relinked)}, Layout},
		"copies that differ":         {[]Trial{trial(0.05, 0.01, identical)}, Inconclusive},
		"two builds are no tradeoff": {[]Trial{better, third(worse)}, Regression},
		"one build is better":        {[]Trial{equal, third(better)}, Improvement},
	} {
		if got, _ := Trials(c.trials, 0.02); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestCauses(t *testing.T) {
	kernel := func(loss, width float64) edit {
		return func(t *Trial) { t.Time.Kernel, t.Time.User.Value = about(loss, width), t.Time.User.Value-loss }
	}
	for name, c := range map[string]struct {
		trial Trial
		want  string
	}{
		"one function":  {trial(0.5, 0.01), "parse 100"},
		"a gain":        {trial(-0.5, 0.01), "parse 100"},
		"largest first": {trial(1, 0.01, functions(Function{Name: "a", Loss: 0.3}, Function{Name: "b", Loss: 0.7})), "b 70, a 30"},
		"not what gained, nor a trifle": {
			trial(1, 0.01, functions(Function{Name: "a", Loss: -0.2}, Function{Name: "b", Loss: 1.16}, Function{Name: "c", Loss: 0.04})),
			"b 116",
		},
		"mostly nowhere": {trial(1, 0.01, functions(Function{Name: "a", Loss: 0.2})), "spread 80, a 20"},
		"half nowhere":   {trial(1, 0.01, functions(Function{Name: "a", Loss: 0.4})), "a 40, spread 60"},
		"no recordings":  {trial(1, 0.01, func(t *Trial) { t.Functions = nil }), ""},
		"a sleep":        {trial(1, 0.01, functions(), offCPU(1, 1, 0.5)), "off-cpu 100"},
		"a sleep less":   {trial(-0.5, 0.01, functions(), offCPU(-0.5, 0.5, 1)), "off-cpu 100"},
		"a short sleep":  {trial(1, 0.01, offCPU(0.1, 1, 0.95), functions(Function{Name: "a", Loss: 0.9})), "a 100"},
		"a busy machine": {trial(1, 0.01, offCPU(0.5, 0.5, 0.5)), "parse 100"},
		"a fixed sleep":  {trial(0.2, 0.01, offCPU(0, 0.2, 0.4/1.2), functions(Function{Name: "a", Loss: 1})), "a 100"},
		"a lock":         {trial(1, 0.01, functions(), offCPU(1, 2, 1)), "parallelism 100"},
		"system calls":   {trial(1, 0.01, functions(), kernel(0.9, 0.1)), "kernel 90"},
		"kernel noise":   {trial(1, 0.01, kernel(0.3, 0.4)), "parse 100"},
		"sampled kernel": {trial(1, 0.01, functions(Function{Name: "clear_page", Loss: 0.8, Kernel: true})), "kernel clear_page 80"},
		"several at once": {
			trial(1, 0.01, functions(Function{Name: "a", Loss: 0.3}), offCPU(0.45, 1, 0.775), kernel(0.25, 0.1)),
			"off-cpu 45, a 30, kernel 25",
		},
	} {
		_, findings := Trials([]Trial{c.trial}, 0.02)
		var got []string
		for _, cause := range findings[0].Causes {
			what := string(cause.Kind)
			if cause.Function != nil {
				what = strings.TrimPrefix(what+" "+cause.Function.Name, "function ")
			}
			got = append(got, fmt.Sprintf("%s %.0f", what, 100*cause.Share))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestRivals(t *testing.T) {
	inlining := functions(Function{Name: "a", Loss: 0.5, Decisions: []Decision{{Callee: "b", Inlining: true}}})
	for name, c := range map[string]struct {
		trial           Trial
		confirmed, open []Rival
	}{
		"a large loss":     {trial(0.5, 0.01), nil, []Rival{RivalInlining}},
		"a large gain":     {trial(-0.5, 0.01), nil, []Rival{RivalInlining}},
		"a small loss":     {trial(0.03, 0.01), nil, []Rival{RivalLayout, RivalInlining}},
		"in every layout":  {trial(0.03, 0.01, layouts), nil, []Rival{RivalInlining}},
		"lost inlining":    {trial(0.5, 0.01, inlining), []Rival{RivalInlining}, nil},
		"a changed caller": {trial(0.5, 0.01, coldEdit), nil, []Rival{RivalLayout, RivalInlining}},
		"relinked":         {trial(0.5, 0.01, relinked), []Rival{RivalLayout}, nil},
		"a sleep":          {trial(0.5, 0.01, functions(), offCPU(0.5, 1, 0.7)), []Rival{RivalOffCPU}, nil},
		"another answer":   {trial(0.5, 0.01, job(Job{Output: Differs})), []Rival{RivalJob}, nil},
		"no output":        {trial(0.5, 0.01, inlining, job(Job{Output: Silent})), []Rival{RivalInlining}, []Rival{RivalJob}},
		"scores from elsewhere": {
			trial(0.5, 0.01, func(t *Trial) { t.Time, t.Score.Interleaved = nil, false }), nil,
			[]Rival{RivalDrift, RivalOffCPU, RivalKernel, RivalInlining},
		},
	} {
		_, findings := Trials([]Trial{c.trial}, 0.02)
		got := map[Status][]Rival{}
		for _, check := range findings[0].Checks {
			got[check.Status] = append(got[check.Status], check.Rival)
		}
		if !slices.Equal(got[Confirmed], c.confirmed) || !slices.Equal(got[Open], c.open) {
			t.Errorf("%s: got %v, want %v confirmed and %v open", name, got, c.confirmed, c.open)
		}
	}
}

func TestMostPressingComesFirst(t *testing.T) {
	_, findings := Trials([]Trial{trial(0, 0.01), trial(-0.5, 0.01), trial(0.05, 0.01), trial(0.2, 0.01)}, 0.02)
	var got []float64
	for _, f := range findings {
		got = append(got, f.Score.Loss.Value)
	}
	if want := []float64{0.2, 0.05, -0.5, 0}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
