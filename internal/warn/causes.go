package warn

// What limits the table of causes.
var (
	CausesUntimed = note("causes-untimed",
		"the time lost comes from the recordings' own totals, so a slower machine looks like slower code "+
			"unless the runs were interleaved; 'proflens investigate' interleaves them")
	CausesBySymbol = note("causes-by-symbol",
		"the causes are symbols, and inlining moves time between them; build both sides with -g")
	CausesUnread           = note("decisions-unread", "the compiler's decisions in %s are unknown: %s")
	CausesProfileUnrelated = warning("profile-unrelated",
		"the profile of %s names none of the functions that ran; check that it is the one that the build was compiled with")
	CausesNotCompilerInput = warning("profile-unrelated", "the profile of %s is %s, which no compiler reads, so heat is unknown")
)
