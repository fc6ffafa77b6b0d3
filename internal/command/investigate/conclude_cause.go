package investigate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/internal/command/investigate/judge"
	"github.com/proflens/proflens/internal/stream/words"
)

// mostCauses is how many parts of a gap the conclusion names.
const mostCauses = 4

// causeFinding explains the most pressing gap, and in a trade-off also the gain.
func (r *Result) causeFinding() string {
	f := r.MainGap()
	if f == nil || r.first(judge.OtherJob) != nil {
		return ""
	}
	several := slices.ContainsFunc(r.Judgement, func(other judge.Finding) bool { return other.IsGap() && other.Benchmark != f.Benchmark })
	list := []string{r.causeSentences(f, several), codeSentence(f)}
	if r.Verdict == judge.Tradeoff && r.Bisect == nil {
		list = append(list, r.causeSentences(r.first(judge.Better), true))
	}
	if f.Status(judge.RivalDrift) == judge.Open {
		list = append(list, "The runs were not interleaved, so the gap cannot be told from a drift in the machine's speed.")
	}
	return sentences(list...)
}

func (r *Result) causeSentences(f *judge.Finding, withWorkload bool) string {
	gap := either(f.Score.Worse, "the loss", "the gain")
	if withWorkload {
		gap += " " + on(f)
	}
	switch {
	case len(f.Causes) == 0 && f.Functions == nil:
		return fmt.Sprintf("Where %s lies is unknown%s.", gap, cmp.Or(r.why(CausesStep, ""), r.why(RecordStep, ""), r.why(DiffStep, "")))
	case len(f.Causes) > 1 && f.Causes[0].Kind == judge.Spread:
		return fmt.Sprintf("Most of %s is spread over many functions. The largest part, %s, is %s.",
			gap, part(f.Causes[1].Share), where(f, f.Causes[1], true))
	case len(f.Causes) == 0 || f.Causes[0].Kind == judge.Spread:
		return fmt.Sprintf("No function clearly accounts for %s: it is spread thinly, or the recordings are too short.", gap)
	}
	if f.Causes[0].Share > 1.15 {
		gap += ", and more that other code makes up for,"
	}
	first := fmt.Sprintf("%s of %s is %s.", part(f.Causes[0].Share), gap, where(f, f.Causes[0], true))
	var others []string
	for _, c := range f.Causes[1:min(len(f.Causes), mostCauses)] {
		others = append(others, fmt.Sprintf("%s is %s", strings.ToLower(part(c.Share)), where(f, c, false)))
	}
	if len(others) == 0 {
		return first
	}
	return fmt.Sprintf("%s Besides, %s.", first, words.List(others, mostCauses))
}

func part(share float64) string {
	return either(share >= 0.995, "All", fmt.Sprintf("%.0f%%", 100*share))
}

func where(f *judge.Finding, c judge.Cause, inFull bool) string {
	switch c.Kind {
	case judge.Waiting:
		return "time off the CPU" + either(inFull, ", spent sleeping or waiting", "")
	case judge.Parallelism:
		return fmt.Sprintf("time off the CPU: %s keeps %.1f CPUs busy against %.1f", the(f.Build), f.Time.BuildCPUs, f.Time.BaseCPUs)
	case judge.Spread:
		return "spread over many functions"
	case judge.InKernel:
		if c.Function != nil && inFull {
			return "in the kernel, most in " + c.Function.Name
		}
		return "in the kernel"
	}
	function := c.Function
	place := "in " + function.Name
	switch {
	case function.Unnamed:
		place = "in code without names in " + function.File
	case slices.Contains(f.Code.Binaries, function.File) && strings.Contains(function.File, ".so"):
		place += " (" + function.File + ")"
	}
	if !inFull {
		return place
	}
	if function.BaseHeat != function.BuildHeat && function.BaseHeat != "" && function.BuildHeat != "" {
		place += fmt.Sprintf(", which is %s in the profile of %s and %s in the other's",
			function.BuildHeat, the(f.Build), function.BaseHeat)
	}
	if phrases := decisionPhrases(function, 2); phrases != "" && f.Outcome != judge.Moved {
		place += either(strings.Contains(place, ", which"), ", and where ", ", where ") + phrases
	}
	return place
}

func decisionPhrases(function *judge.Function, most int) string {
	var phrases []string
	for _, d := range function.Decisions {
		phrases = words.AppendNew(phrases, d.Phrase)
	}
	return words.List(phrases[:min(len(phrases), most)], most)
}

// codeSentence says what changed, where that is not simply the hot code.
func codeSentence(f *judge.Finding) string {
	code := f.Code
	onCPU := len(f.Causes) == 0 || f.Causes[0].Kind == judge.InFunction || f.Causes[0].Kind == judge.Spread
	switch {
	case code.Identical():
		return "The builds run and read identical files, so the cause lies outside them: in their paths, or in the machine."
	case f.Outcome == judge.Moved:
		return "Every function that ran has the same instructions in both builds, and only their addresses differ."
	case len(code.Binaries) == 0 && len(code.Inputs) > 0:
		return fmt.Sprintf("The programs and libraries do not differ, but %s %s.",
			words.List(code.Inputs, 3), either(len(code.Inputs) > 1, "do", "does"))
	case code.Hot || code.Unknown != "" || f.Functions == nil:
		return ""
	case len(code.Ran) > 0 && onCPU:
		return fmt.Sprintf("The change is in %s, which takes no time itself: "+
			"it may give the hot code more or less to do, or merely have moved it.",
			words.List(code.Ran, 3))
	case len(code.Ran) > 0:
		return fmt.Sprintf("The change is in %s.", words.List(code.Ran, 3))
	case len(code.Data)+len(code.Inputs) > 0:
		return fmt.Sprintf("The hot code is unchanged, but %s differs.", words.List(slices.Concat(code.Data, code.Inputs), 3))
	}
	return "The hot code is unchanged."
}

// inliningFinding is news unless the cause has said as much.
func (r *Result) inliningFinding() (finding string, isNews bool) {
	f, d := r.MainGap(), r.MainDiff()
	switch {
	case d == nil:
		return fmt.Sprintf("The hot functions were not compared%s.", r.why(DiffStep, "")), f == nil
	case f == nil || f.Functions == nil:
		distance := least(d.ByFunction.Spacing)
		finding = fmt.Sprintf("On the %s workload, the profiles are %.2f apart by function", d.Workload, distance)
		if d.ByInline != nil {
			finding += fmt.Sprintf(" and %.2f with inlining taken out", least(d.ByInline.Spacing))
		}
		return finding + ".", d.ByFunction.Verdict == compare.Different
	}
	c := f.Inlining()
	if c == nil || c.Function == f.Causes[0].Function || r.first(judge.OtherJob) != nil {
		return inliningSentence(f), false
	}
	isLargestPart := f.Causes[0].Kind == judge.Spread && len(f.Causes) > 1 && c.Function == f.Causes[1].Function
	return inliningSentence(f), !isLargestPart
}
