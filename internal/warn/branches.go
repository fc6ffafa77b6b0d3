package warn

// LineTablesCure ends the messages about code without line tables.
const LineTablesCure = "rebuild with -g (for clang, -gline-tables-only -fdebug-info-for-profiling), or give its debug file with --debug-dir"

// What is found as branches are laid over a binary, and a profile is compared with one.
var (
	SamplesOfOtherBuild     = warning("samples-of-other-build", "some samples are left out: %v")
	AddressesTakenAsLinked  = warning("binary-assumed", "the recording has no mappings, so its addresses are taken to be those of %s")
	ConvertedBinaryInferred = warning("binary-assumed", "that %s is what ran is inferred from %s")
	KernelAssumed           = warning("binary-assumed", "the recording has no build ID of its kernel, which is taken to be %s")
	RangesDoNotFit          = warning("ranges-do-not-fit",
		"%s of what was recorded does not fit the instructions of %s, and was dropped; check that it is the build that ran")
	DecisionsUnknown   = warning("branches-not-compared", "branches are not compared: %v")
	OffsetsNotCompared = warning("stale-lines-unknown", "offsets are not compared, because %s")
	LinesNotCompared   = warning("stale-lines-unknown", "lines are not compared, because %s")
)
