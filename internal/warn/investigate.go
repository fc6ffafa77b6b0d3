package warn

// What an investigation finds about its own measurements.
var (
	FewRecordings        = warning("few-recordings", "%s has only %s: %s")
	ChangedWhileMeasured = warning("changed-while-measured", "%s changed while it was being measured; run the same command again")
)
