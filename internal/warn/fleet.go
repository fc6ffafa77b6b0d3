package warn

// What convert and merge find in ranges files.
var (
	RangesWithoutNotes = warning("ranges-without-build", "the ranges name no build, and are taken to be of %s because they fit its code; "+
		"they lack mispredictions and the branches that leave the binary, which BOLT uses")
	MergedWithoutBuildID = warning("ranges-without-build",
		"the ranges have no build ID, so nothing shows that they are of one build; link with -Wl,--build-id, and reduce a perf.data")
)
