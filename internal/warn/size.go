package warn

// What limits a comparison of code size.
var (
	SizeFilesMissing = warning("missing-files", "%s missing from base, %s missing from test, %s in total; both totals leave out %s")
	SizeFiguresBlank = warning("blank-figures", "both totals leave out %s without a figure on one side: %s")
	SizeMachines     = warning("different-architectures", "%s is for %v in base and for %v in test")
	SizeUntraced     = note("inlining-untraced",
		"the changes in %s are not traced to inlining, which takes whole DWARF on both sides; build with -g")
	SizePartOfProfile = warning("part-of-profile", "the compared files hold only %s of the profile; shares are of that part")
	SizeHeatEstimated = warning("hot-code-estimated",
		"the profile is not of %s, whose hot code is estimated from the names that hold %s of the samples; "+
			"where inlining differs that falls short, so give each side its own --profile")
)
