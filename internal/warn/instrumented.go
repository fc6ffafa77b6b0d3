package warn

// What reading, comparing and merging instrumented profiles finds.
var (
	ReadByProfdata = note("read-by-llvm-profdata",
		"this is %s, so %s turned it into text; that leaves out any build IDs and heap profile")
	EmptyRawProfiles = warning("empty-raw-profiles",
		"left out the empty %s; a program writes its counters only when it exits normally")
	CoverageOnly = warning("coverage-only",
		"the profile says only whether code ran, so shares are of the code that ran and not of counts")
	CountersUnnamed = warning("counters-unnamed", "%s of the counts are in functions whose names are unknown, because a .gcda file "+
		"holds none; give the instrumented program with --binary, or put the .gcno files of -ftest-coverage beside the .gcda files")
	CountersHaveNoLines = warning("no-source-lines",
		"an instrumented profile has counters and no source positions, so lines and inlined functions are unknown")
	CountsAreNotTime = warning("counts-are-not-time", "%s holds an instrumented build's counts, and a count is not time: "+
		"against %s it shows which functions never ran, but shares and distance differ even for one workload")
	ControlFlowDiffers = warning("control-flow-differs", "in %s, the control flow of %s (%s of the counts) is not that in %s, so the "+
		"profiles are of other sources or flags; a compiler rejects the records that do not fit its own")
	StalenessOfCounters = note("staleness-of-counters", "staleness is unknown, because only the compiler can compute an instrumented "+
		"profile's hashes; it warns of each function that no longer fits")
	CompilerComplains = warning("profile-not-used",
		"the compiler did not use all of %s, so the build may not show what that profile does; "+
			"%s has: %s")
	CountersDoNotFit = warning("merge-checksums-differ",
		"left out %s whose checksums or counters differ from those in an earlier input; the profiles are of different sources")
	CountersLeftOut  = note("counters-left-out", "left out %s, for which %s has no place")
	ValuesDropped    = note("values-dropped", "only the %d commonest values are kept at %s, as the format holds no more")
	NoObjectInCommon = warning("no-object-in-common", "%s has no .gcda file of the same name as one in %s, so no counts were added up; "+
		"GCC names the files after the paths of the objects")
	IndexVersionChosen = note("index-version-chosen", "the input does not say which clang wrote it, so the result has version %d of "+
		"the indexed form; if clang rejects that or finds functions mismatched, first run its own llvm-profdata merge on the input")
	CountsMultiplied = note("counts-multiplied", "the compiler derives counts from one another and cannot take rounded ones, "+
		"so the counts of %s are multiplied by %d and the taken ones by %d, as if the runs were repeated")
	SummarySaturated = warning("counts-saturated", "the largest count is past the 32 bits of GCC's summary, so GCC will take more code "+
		"for hot than it should; train for less time, or on runs of more equal length")
)
