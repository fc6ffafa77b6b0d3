package warn

// What merging profiles finds.
var (
	BlendRounded = warning("blend-rounded",
		"the result is held to a total of %s, so the smallest counts of the largest inputs may be rounded to 0")
	CountsSaturated = warning("counts-saturated",
		"some counts are too large, and stop at the largest that the format holds; use smaller weights, or leave out --raw")
	MergeChecksumsDiffer = warning("merge-checksums-differ",
		"left out %s whose probe checksum differs from that in an earlier input; the profiles are of different sources")
	MergedNamesHashed = note("merged-names-hashed",
		"some inputs have MD5 hashes in place of names, so the result has only hashes")
	MixedDiscriminators = warning("mixed-discriminators",
		"only some inputs are marked as having flow-sensitive discriminators; if the others lack them, the blocks within a line "+
			"may not match")
	TextDropsFlags = warning("text-drops-flags",
		"the text form drops the symbol list and the flow-sensitive and partial flags; --to llvm-binary keeps them")
	OtherCompilersDiscriminators = warning("mixed-discriminators",
		"GCC and LLVM number the blocks within a line differently, so the other compiler will not match all the counts")
	OnlySampleCounts = note("only-sample-counts",
		"the inputs share only the sample type samples/count, so the result has no other; go build -pgo reads that one")
	SpliceRounded = warning("splice-rounded",
		"%s has far larger counts than the profile that takes its records, so many are rounded up to 1; "+
			"to keep them apart, enlarge that profile with --raw %s:1000")
	LineSharesDiffer = warning("line-shares-differ",
		"shares are of function totals; of the line counts, from which the compiler finds hot code, %s has %s")
)
