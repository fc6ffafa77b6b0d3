package warn

// What convert and info find, and what holds for any use of a compiler's profile.
var (
	RanWithoutLines = warning("code-not-in-profile",
		"%s of what ran in the binary has no line tables, and is not in the profile; "+LineTablesCure)
	RanWithoutFirstLine = warning("code-not-in-profile", "%s of what ran in the binary is in functions whose first line is unknown, "+
		"and is not in the profile; unless that is assembly, rebuild with -fdebug-info-for-profiling")
	RanWithoutProbes = warning("code-not-in-profile",
		"%s of what ran in the binary has no pseudo-probes, and is not in the profile; build all of it with -fpseudo-probe-for-profiling")
	RanWithoutBlockMap = warning("code-not-in-profile",
		"%s of what ran in the binary has no basic-block address map, and gets no layout; build all of it with -fbasic-block-address-map")
	RanInNamesakes = warning("code-not-in-profile",
		"%s of what ran in the binary is in static functions that share a name, and is left out; "+
			"build with -funique-internal-linkage-names")
	RanWithoutHashes = warning("code-not-in-profile",
		"%s of what ran in the binary is in functions that BOLT did not rewrite, whose hashes are unknown, and is not in the profile; "+
			"--to bolt covers them")
	ChainsDoNotMatch = warning("short-contexts", "%s of the samples have no call chain that matches their branches, "+
		"so their contexts hold only the calls among the branches; record with -b -g, and on hardware with a precise event")
	NewerProfile     = warning("newer-profile", "the profile is from a newer LLVM, and this is left out: %s")
	NoDiscriminators = warning("no-discriminators",
		"the binary has no discriminators, so the branches within a line share one count; rebuild with -fdebug-info-for-profiling")
	BuiltByGCC = warning("other-compiler",
		"the binary was built by GCC, whose discriminators mean something else to LLVM; record a clang build, or convert --to gcc")
	BuiltByLLVM = warning("other-compiler", "the binary was built by LLVM, and GCC uses the counts of inlined code "+
		"only where it inlines alike; record a gcc build, or convert --to llvm")
	CallersUnknown = warning("callers-unknown", "the caller of %s of the samples is unknown, "+
		"because call chains skip the caller of a function without a frame; record -b sees every call")
	FromPlainSamples = warning("no-branch-stacks", "there are no branch stacks, so the counts are estimated from plain samples "+
		"and the profile is cruder; 'proflens record -b' gives a better one")
	RecordingUnused     = warning("recording-unused", "a recording has no samples to use")
	ThinProfile         = warning("thin-profile", "the profile is thin: its density is %.3g, and %d is enough; record %g times as long")
	ListingCutShort     = warning("listing-truncated", "the listing of %s is truncated: it leaves out %s of the weight")
	NamesHashed         = warning("names-hashed", "the profile holds MD5 hashes in place of function names")
	ContextsAsFunctions = note("contexts-as-functions",
		"the profile is context-sensitive, so each calling context counts as a function; --by inline adds up a function's contexts")
	TotalsScaledDown     = note("totals-scaled-down", "the totals are too large to add up, so each is divided by %d")
	StalenessOfRecording = note("staleness-not-measured",
		"staleness is measured for a compiler's profile; 'proflens crosscheck' checks a recording against a binary")
)
