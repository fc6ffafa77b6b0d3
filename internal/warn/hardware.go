package warn

// What a reader makes of a PMU's recording.
var (
	WeighedByPeriod = note("weighed-by-period",
		"branch stacks were sampled with varying periods, so each is weighed by its own; llvm-profgen and perf2bolt count each once")
	CoresSummed = note("cores-summed",
		"%s is summed over a hybrid CPU's kinds of core (%s), which run code at different speeds; --event chooses one kind")
	CoresLeftOut   = warning("cores-left-out", "%s leaves out what ran on the hybrid CPU's other cores; --event chooses %s")
	CoreLacksEvent = warning("cores-left-out", "%s is left out, so what runs on that kind of core is not sampled: %s")
)
