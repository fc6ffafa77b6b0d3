// Package record samples programs on Linux and writes perf.data files. Start at Run.
//
// A run chooses a plan of events, opens them with a ring buffer for each CPU,
// and hands the kernel's records in order of time to a recording, which writes
// them, counts them and keeps the binaries that they touch. Where the kernel
// cannot help, package soft feeds the same recording through a sink.
package record
