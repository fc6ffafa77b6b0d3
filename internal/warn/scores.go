package warn

// What the readers of scores find.
var (
	ScoresRunFailed     = warning("report-unusable", "%s, so it counts as a failed run")
	CrosperfRowShort    = warning("scores-left-out", "left out %s of %s, whose row lacks some cells")
	GoResultUnread      = warning("scores-left-out", "line %d looks like a result but cannot be read (%d such in all)")
	GoValuesNotFinite   = warning("scores-not-finite", "left out values of %s that are not finite")
	JSONValuesNotFinite = warning("scores-not-finite", "left out values of %s that are not finite numbers")
	CellsNotFinite      = warning("scores-not-finite", "left out %s that held no finite number, on line %s")
	NotInterleaved      = warning("not-interleaved",
		"hyperfine runs one command after the other, so a machine's drift can pass for a difference; proflens bench interleaves them")
	RepeatsUnknown = warning("repeats-unknown",
		"perf stat -x or -j does not say how many runs -r made, so each mean counts as one value; use --append without -r")
	CountUnknown = warning("repeats-unknown",
		"it gives a spread but no count, so each mean is one value; export the runs (hyperfine --export-json), or add a column n")
	SpreadUnknown = warning("repeats-unknown", "JMH gives no error for fewer than 3 iterations, so each mean is one value; use -rf json")
	CountInferred = note("count-inferred", "it does not give every count of samples, which is then taken from %s")
	OneProcess    = note("one-process", "the values of %s are iterations that share a process, so they understate the noise; "+
		"run each side several times, and give its files one label, as in old=1.json old=2.json")
	BenchmarkNamesakes   = note("benchmark-namesakes", "several benchmarks are called %s, so they are numbered in order")
	ScoreApproximate     = warning("scores-left-out", "left out %s, which JMH prints only roughly; -rf json has its value")
	NotACount            = note("scores-line-skipped", "skipped line %d, which is not a count")
	RemarkSkipped        = note("scores-line-skipped", "skipped a remark or a total on line %s")
	ColumnsWithoutHeader = note("columns-assumed", "it has no header, so its columns are read as %s")
	ColumnsAsMetrics     = note("columns-assumed",
		"its columns are read as metrics of one side; --columns sides compares them with each other")
	ValueColumnUnread = note("column-not-read", "the column %s is not read; --column %[1]s=value reads it")
	NameColumnUnread  = note("column-not-read", "the column %s is not read; --column %[1]s=benchmark keeps its values apart")
	LabelsAlike       = warning("labels-alike", "the labels %s look alike, but are taken as different sides")
)

// What comparing scores finds.
var (
	NoScoresCompared = warning("no-scores-compared",
		"nothing was compared: no other side has a benchmark and metric that the base, %s, has")
	UnitAssumed        = warning("unit-assumed", "only one of %s and %s gives a unit for %s; both are taken to be in %s")
	DirectionOverruled = warning("direction-overruled",
		"the input says that %s is better for values in %s; going by the unit, %s is taken as better (--better overrides it)")
	RegressionUnchecked   = warning("regression-unchecked", "--fail-on-regression could not check %s, for want of an interval")
	RegressionUnconfirmed = warning("regression-unconfirmed",
		"the interval of %s lies beyond the threshold, but its corrected p is not below %g, so it does not fail")
)

// What the reader of size's tables of figures finds.
var (
	FigureWithoutFunction = note("figure-without-function", "line %d names no function, and is left out")
	FigureHeadingsDiffer  = warning("figure-headings-differ", "the figures are headed %q in base and %q in test")
	FigureColumnChosen    = note("figure-column-chosen", "comparing the column %s; --metric can name %s")
)
