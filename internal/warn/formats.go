package warn

// What the readers of profiles find.
var (
	CountsArePeriods = warning("counts-are-periods",
		"every count is a multiple of %d, so they are probably periods and not samples, and any estimate of noise is too small")
)
