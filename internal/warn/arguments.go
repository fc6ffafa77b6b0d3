package warn

// What the commands find in the files and the flags that they are given.
var (
	NotAProfile    = warning("not-a-profile", "%s is not a profile, and is left out")
	UnlikeBranches = warning("unlike-runs", "%s is not of the same kind as the other runs, and is left out of the branches")
	NoShell        = warning("no-shell", "without --shell, the %c is plain text in: %s")
	DefaultWeight  = note("default-weight", "%s has a weight and %s has none, so it counts as 1")
	GrewBeyond     = note("size-limit", "the total grew by more than the %s that --fail-on-growth allows")
	Unnamed        = warning("unnamed-code", "no name for %s of %s: %s")
)
