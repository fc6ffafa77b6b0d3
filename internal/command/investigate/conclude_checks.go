package investigate

import (
	"fmt"

	"github.com/proflens/proflens/internal/command/investigate/judge"
	"github.com/proflens/proflens/internal/stream/words"
)

var outputSentences = map[judge.Output]string{
	judge.NotCompared: "The outputs were not compared.",
	judge.Silent:      "Both builds succeed, but print nothing that could be compared.",
	judge.SameOutput:  "Both builds succeed, and print the same.",
	judge.Varies:      "Both builds succeed. Their output varies from run to run, and agrees where it does not.",
}

// checkSentence gives the evidence on one rival explanation.
func checkSentence(f *judge.Finding, check judge.Check) string {
	switch check.Rival {
	case judge.RivalJob:
		if check.Status == judge.Confirmed {
			return capital(jobClause(f)) + "."
		}
		return outputSentences[f.Job.Output]
	case judge.RivalNoise:
		return fmt.Sprintf("p = %.2g, corrected for the number of comparisons.", f.Score.P)
	case judge.RivalDrift:
		return either(f.Score.Interleaved, "The builds took turns, and were compared block by block.", "The runs were not interleaved.")
	case judge.RivalOffCPU, judge.RivalKernel:
		return timeSentence(f, check.Rival)
	case judge.RivalLayout:
		return layoutSentence(f)
	}
	return inliningSentence(f)
}

func inliningSentence(f *judge.Finding) string {
	if c := f.Inlining(); c != nil {
		return fmt.Sprintf("In %s, %s.", c.Function.Name, decisionPhrases(c.Function, 3))
	}
	return either(f.Status(judge.RivalInlining) == judge.RuledOut,
		"The gap is not in code that was compiled differently.", "No changed call was found in the functions that account for the gap.")
}

func timeSentence(f *judge.Finding, rival judge.Rival) string {
	switch {
	case f.Time == nil && f.Score.Metric == "cpu" && rival == judge.RivalOffCPU:
		return "The gap is in CPU time, in slices. They hide waiting, and understate a gap that comes from the caches."
	case f.Time == nil:
		return "The score was not split into user, kernel and off-CPU time."
	}
	name, part := "Kernel time", f.Time.Kernel
	if rival == judge.RivalOffCPU {
		name, part = "Time off the CPU", f.Time.OffCPU
	}
	return fmt.Sprintf("%s moved by %s of the base's elapsed time (%s to %s).", name,
		change(1+part.Value), change(1+part.CI[0]), change(1+part.CI[1]))
}

func layoutSentence(f *judge.Finding) string {
	code := f.Code
	links := "One link of each build was timed."
	if f.Score.Layouts > 0 {
		links = fmt.Sprintf("The gap holds over %d links of each build.", f.Score.Layouts)
	}
	switch {
	case code.Unknown != "":
		return fmt.Sprintf("%s Which code changed is not fully known, because %s.", links, code.Unknown)
	case len(code.Ran) > 0:
		return fmt.Sprintf("%s Apart from addresses, %s changed, of which these ran: %s.",
			links, words.Count(code.Changed, "function"), words.List(code.Ran, 5))
	case code.Changed > 0:
		return fmt.Sprintf("%s Apart from addresses, %s changed, of which none %s.",
			links, words.Count(code.Changed, "function"), either(code.Watched, "ran", "was sampled"))
	}
	return links + " Apart from addresses, no function changed."
}
