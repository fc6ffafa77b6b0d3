package warn

// What a bisection finds about its own trials.
var (
	TrialsSkipped       = warning("trials-skipped", "skipped %s; in the first, %s")
	DeciderInconsistent = warning("decider-inconsistent",
		"the decider changed its answer %s when asked again, so a culprit may be missing or wrong; make it repeat its measurement")
	OutputNotCompared = warning("output-not-compared",
		"on %s the two ends do not always print the same, so a trial that computes something else would go unnoticed")
	NoSuspects = note("no-suspects", "the hottest records are tried first, because the ends could not be recorded and compared: %v")
)
