package warn

// What limits the table of causes.
var (
	CausesUntimed = note("causes-untimed",
		"the time lost comes from the recordings' own totals, so a slower machine looks like slower code "+
			"unless the runs were interleaved; 'proflens investigate' interleaves them")
	CausesBySymbol = note("causes-by-symbol",
		"the causes are symbols, and inlining moves time between them; build both sides with -g")
)
