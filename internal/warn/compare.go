package warn

// What limits a ranking of one profile, or a comparison of several.
var (
	EventUnsampled  = warning("no-samples", "event %s has no samples")
	FiltersKeepNone = warning("filtered-out",
		"the filters keep no sample; 'proflens top' with --by dso or --by comm lists what there is")
	FiltersKeepNoBranch = warning("filtered-out", "the filters keep no branch")
	EveryStackEmpty     = warning("empty-branch-stacks", "every branch stack is empty")
	LacksPositions      = warning("no-source-lines", "%s of the weight is in functions without source positions, "+
		"so lines and inlined functions are unknown there; build with -g, or give --debug-dir")
	ComparedByFunction = warning("no-inline-frames",
		"a profile has no inline frames, so the comparison is by function, and different inlining counts as a different workload")
	SidesEventsDiffer = warning("different-events",
		"comparing different events: %s in %s, and %s in %s; part of the distance may come from that")
	DistanceIsRange = warning("truncated-listing",
		"%s is a truncated listing that leaves out %s of the weight, so the distance is a range")
	DriftOrChange = warning("drift-or-change", "%s measured %.2f times as much as %s overall; the machine's drift, a longer "+
		"recording and a change in most of the code cannot be told apart, so record the two in turns, as bench --record does")
	ComparedByAddress = warning("compared-by-address",
		"addresses match only within one build; compare different builds by function, inline or line")
)
