package warn

// What the software sampler has to say of its cost and its bias.
var (
	ManySignals = note("many-signals",
		"a process got more than %d signals a CPU-second, so it was traced only for its samples; "+
			"a thread or process that it started meanwhile was found late, or not at all")
	ManySignalsInThreads = note("many-signals",
		"a process with several threads got more than %d signals a CPU-second, and each stopped a thread; that cost is outside the budget")
	SamplerWaited = note("sampler-waited",
		"threads stood still for %s of their CPU time, against a budget of %s, because the sampler had to wait for a CPU; "+
			"leave it one, or lower -F")
)
