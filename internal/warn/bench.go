package warn

// What bench finds while it runs the commands.
var (
	LeftProcesses   = warning("left-processes", "%s left processes running; they were killed, so that they could not slow the next run")
	CounterStarved  = warning("counter-not-scheduled", "%s got no turn on the hardware in some runs; give it a smaller set with --counters")
	UserModeOnly    = note("user-mode-only", "only user mode is counted in %s, because of kernel.perf_event_paranoid")
	SeveralScores   = warning("several-scores", "--score matches more than once in the output of %s; the last match is the score")
	OutputDiffers   = warning("output-differs", "%s: the %s of %s differs from that of the first run of %s, at byte %d")
	RoundsCut       = warning("few-rounds", "%s: --max-time allowed %s of the %d asked for")
	FewRounds       = warning("few-rounds", "%s: the time allowed only %s; raise --max-time, or set --runs")
	RecordingFailed = warning("recording-failed", "--record: a run of %s failed (%s) and is left out")
)
