package profile

// ReadOptions say what a reader keeps. The zero value keeps every sample and
// no branch stack.
type ReadOptions struct {
	// Time keeps the records within spans written as for perf's --time:
	// "START,STOP" in seconds, "10%-30%" or "10%/2". A reader of a format
	// without timestamps refuses it.
	Time string
	// TimeBlocks keeps the samples of different spans of time apart; see Sample.Block.
	TimeBlocks bool
	// LeafOnly lets a reader drop the callers from each stack.
	LeafOnly bool
	// Branches, if set, is called for each sample of an event that has branch
	// stacks. The stack is valid only during the call. Its mappings may gain a
	// build ID before reading ends.
	Branches func(*BranchStack)
	// Sampled, if set, may be called when a mapping gets its first sample, so
	// that work on its file can start early. The mapping may yet change.
	Sampled func(*Mapping)
	// Unwinder, if set, is called once for a recording that holds copies of
	// stacks. The profile has its host so far, and gains the rest as it is read.
	Unwinder func(*Profile) Unwinder
	// Binaries are programs or objects that name the functions of GCC's .gcda files.
	Binaries []string
	// Progress, if set, is called now and then with the bytes read so far and
	// the size of the input, which is 0 if unknown.
	Progress func(done, total int64)
}
