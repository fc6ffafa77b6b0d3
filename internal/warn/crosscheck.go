package warn

// What a crosscheck finds, besides its findings.
var (
	FilteredListing = warning("filtered-listing", "the listing's shares are all larger than ours by one factor, "+
		"as when it was made with a filter; its names were compared, but give the same filter to compare the shares")
)
