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

// What makes time slices, layouts or a stopping rule fall short.
var (
	SlicedWaits = warning("slice-waits",
		"%s waits for %.0f%% of its time, which cpu does not count; if its wall time matters, drop --slice")
	SlicedParallel = warning("slice-parallel",
		"%s can keep %.1f cores busy, and --slice gives it one: cpu is its total work, not how soon it would finish")
	SlicedStrays = warning("slice-strays",
		"%s works in processes that leave its process group; they run on in the others' turns, and count only if it waits for them")
	SlicedOutputChanges = warning("slice-output-changes",
		"%s prints one thing alone and another under --slice: it may share a file with the others, read a clock, or count its CPUs")
	TrySlices = note("try-slice",
		"%s: the change is known only to within %s; the commands keep one core busy, so --slice would narrow that if they can run at once")
	OneLayout       = warning("one-layout", "%s has no {layout} in it, so the luck of its one link counts as a real difference")
	LayoutsCut      = warning("few-layouts", "%s: the time allowed only %d of the %d layouts; raise --max-time")
	PrecisionMissed = warning("precision-missed", "%s: the budget ended before every interval was within %s")
)

// GateIncomplete says why a gate does not pass although it found no regression there.
var GateIncomplete = warning("regression-unchecked", "--fail-on-regression cannot pass: %s")
