package warn

// What an investigation finds about its own measurements.
var (
	FewRecordings = warning("few-recordings", "%s has only %s: %s")
)
