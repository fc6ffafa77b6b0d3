// Package watch runs a command once under ptrace, to learn what samples cannot
// tell: every file that it runs or reads, and whether it ever enters certain
// functions. Start at Run.
package watch

// A Result is what a command and its descendants did.
type Result struct {
	// Code lists the files that were mapped as code, by their real paths, in the order in which they were met.
	Code []string
	// Programs is the part of Code that was executed rather than loaded.
	Programs []string
	// Read lists the paths that were run, opened or looked for, and never opened for writing. Links are not followed.
	Read []string
	// Reached holds the entries that ran, by file. It is nil if some could not be watched from the start.
	Reached map[string][]uint64
	// Failed is set unless the command exited with status 0.
	Failed bool
}
