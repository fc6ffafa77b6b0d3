package warn

// What the readers of profiles find.
var (
	CountsArePeriods = warning("counts-are-periods",
		"every count is a multiple of %d, so they are probably periods and not samples, and any estimate of noise is too small")
	ListingOfBranches = warning("listing-of-branches",
		"the listing counts branches by their source, and not samples; for those, run perf report --no-branch-stack")
	ChainsWithoutFiles = warning("script-without-names",
		"perf script printed call chains as offsets without their files, so they have no names; add dso to its -F, or pass -G")
	ScriptWithoutMappings = warning("script-without-names",
		"the text has samples with neither a name nor a mapping; run perf script with --show-mmap-events")
	ScriptLinesSkipped = warning("script-lines-skipped",
		"skipped %s that perf script would not print as a sample, starting with line %d")
	DropFramesIgnored = warning("drop-frames-ignored", "the frames that the profile asks to drop are kept: %v")
	SampleTypeLeftOut = warning("sample-type-left-out", "the sample type %s is left out: %s")
)

// What the reader of perf.data finds.
var (
	RecordingUnfinished = warning("recording-unfinished",
		"the recording was never finished, as when the recorder is killed; its whole records were read, up to offset %d")
	RecordingCutShort = warning("recording-truncated",
		"the recording is cut short; its whole records were read, up to offset %d")
	FeaturesCutShort = warning("features-damaged",
		"the recording is cut short or damaged after its last record, at offset %d; build IDs and event names may be missing")
	FeatureDamaged       = warning("features-damaged", "feature section %d is damaged, and was read only in part")
	TrailingText         = note("trailing-text", "text follows the last record at offset %d, and was ignored")
	HardwareTraceSkipped = warning("hardware-trace-skipped",
		"skipped %s of hardware trace; to turn it into samples, run: perf inject --itrace -o decoded.data, with the recording after -i")
	UnknownRecords       = warning("unknown-records", "skipped %s of unknown type (%s)")
	UnknownFeatures      = note("unknown-features", "skipped %s (%s)")
	RecordingLostSamples = warning("samples-lost",
		"the kernel lost %s%s while recording; a lower frequency or a larger buffer avoids that")
	RecordingThrottled = warning("sampling-throttled",
		"the kernel paused sampling %s because the frequency was too high, so busy code may be undercounted")
	UndescribedEvents = warning("undescribed-events", "skipped %s of events that the recording does not describe")
	LateMappings      = warning("late-mappings",
		"%s came too far out of order, so some samples may be charged to the file that was mapped before")
	MappingsTimedOut = warning("mappings-timed-out",
		"perf gave up listing the mappings of a running process, so some samples have none; raise its --proc-map-timeout")
	DeferredCallers = warning("deferred-callers",
		"the user-space callers of %s were recorded separately (deferred), and are left out")
	StacksNotUnwound = warning("stacks-not-unwound",
		"the copies of stacks were read without an unwinder, so user-space callers are missing; set ReadOptions.Unwinder")
	BrokenStacks = warning("broken-stacks", "%s of the stacks are broken, so their outer callers are undercounted: %s")
)

// NamesCut is raised where the names of a listing are matched by their beginnings.
var NamesCut = warning("names-cut", "a listing may have cut %s at its column's width, so longer names are matched by their beginnings; "+
	"make it without perf report -w")
