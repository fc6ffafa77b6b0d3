package warn

// What a reader makes of a PMU's recording.
var (
	WeighedByPeriod = note("weighed-by-period",
		"branch stacks were sampled with varying periods, so each is weighed by its own; llvm-profgen and perf2bolt count each once")
)
