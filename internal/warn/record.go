package warn

// What the recorder did in place of what was asked.
var (
	SoftwareBranches = note("software-sampler", "%s, so branches come from the software sampler")
	SoftwareSamples  = note("software-sampler", "%s, so the software sampler took the samples, of user code only")
	CyclesRefused    = note("clock-for-cycles", "this machine's PMU cannot sample cycles, so cpu-clock was used")
	NoPMU            = note("clock-for-cycles", "this machine has no hardware PMU, so cpu-clock was sampled in place of cycles")
	PeriodRaised     = note("rate-lowered", "a clock's period is in nanoseconds and cannot be below %d, so that was used")
	FrequencyLowered = note("rate-lowered", "kernel.perf_event_max_sample_rate lowered the frequency from %d to %d Hz")
	RateOverBudget   = note("rate-lowered", "the software sampler took %.0f samples per CPU-second, not %d; --overhead allows it more")
	EventsIgnored    = warning("flag-without-effect",
		"the software sampler goes by the CPU time of user code, so -e %s had no effect, nor would -c")
	PeriodIgnored = warning("flag-without-effect",
		"-c had no effect, because the software sampler counts no branches; --overhead or -F sets its rate")
	BranchesOnCycles = warning("branches-on-cycles",
		"this CPU's taken-branch event is not known, so branch stacks were sampled on cycles, which favours slow code; "+
			"name the event with -e")
	ChainsByFramePointers = warning("frame-pointers-only",
		"stacks cannot be copied here (%s), so call chains follow frame pointers, which optimized code lacks")
	SetuidTraced = warning("setuid-traced", "%s is setuid, and ran without its privileges because it was traced; record as root")
)

// What a new recording lacks.
var (
	RecorderDropped = warning("lost-records",
		"the kernel dropped %s (%s): it could not keep up, or its buffers were full; lower -F or raise --mmap-pages")
	RecorderDroppedMappings = warning("lost-mappings",
		"%s of mappings and threads were lost, so some samples may have no name or a wrong one; raise --mmap-pages")
	RecorderThrottled = warning("throttled", "the kernel throttled sampling %s, so busy code is undercounted; lower -F or raise -c")
	NothingSampled    = warning("no-samples", "there are no samples: the target ran too briefly, only slept, or is a set-user-ID program")
	NoHardwareRecords = warning("no-branch-records",
		"the hardware gave no branch records, as under some hypervisors; try --branch-source software")
	Sampled32Bit = warning("32-bit-code", "32-bit code was sampled without branches or call chains; "+
		"the software sampler knows only 64-bit code")
	ShortBursts = warning("short-bursts",
		"%d of %d bursts ended early, so the code before system calls, or whatever else ended them, counts for too much")
	KernelHidden = warning("kernel-addresses-hidden",
		"the kernel hides its addresses, so its samples will have no names; record as root, or set kernel.kptr_restrict to 0")
	NoCacheDir      = warning("binary-not-kept", "$HOME is not set, so the sampled binaries were not kept; give --buildid-dir")
	BinaryNotKept   = warning("binary-not-kept", "no copy of %s is in %s (%s), so names will depend on finding the same file later")
	KallsymsNotKept = warning("binary-not-kept", "no copy of the kernel's symbols is in %s (%v), so they will resolve only on this kernel")
	RunSetAside     = warning("repeats-cut-short", "run %d of %d was interrupted, and is set aside as %s")
	RepeatsStopped  = warning("repeats-cut-short", "stopped after run %d of %d, which ended with status %d")
)
