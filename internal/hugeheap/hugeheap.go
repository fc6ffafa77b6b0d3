// Package hugeheap puts the next part of Go's heap on huge pages. A command
// that runs for milliseconds otherwise spends a quarter of them on page faults.
package hugeheap

// Advise asks for huge pages, where the system has them. Call it once, before
// the work: it collects garbage.
func Advise() { advise() }
