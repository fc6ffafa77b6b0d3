package profile

// BrokenStack names the frame that stands for the unknown callers of a stack
// that is broken; see Sample.Broken.
const BrokenStack = "[broken stack]"

// A StackCopy is a thread's user-space state in a sample, as perf record
// --call-graph dwarf stores it.
type StackCopy struct {
	// Registers holds a little-endian word for each bit of RegisterMask, which is perf's sample_regs_user.
	RegisterMask uint64
	Registers    []byte
	// Stack is the thread's memory from its stack pointer up.
	Stack []byte
	// Chain holds the return addresses to which the frame pointers led, if those were recorded too.
	Chain []uint64
	// Find returns what the thread had mapped at an address, or nil.
	Find func(address uint64) *Mapping
}

// An Unwinder turns the copies of stacks in one recording into call chains. Package symbolize supplies one.
type Unwinder interface {
	// Unwind calls frame for the thread's instruction in user space, and then for
	// each caller. It returns Sample.Broken, and keeps no argument.
	Unwind(stack *StackCopy, frame func(address uint64, isReturn bool)) (broken string)
	// Finish is called once the profile is whole. It cuts the stacks that were
	// led through a binary which the rest of the recording has disproved.
	Finish()
}

// A NamelessFunction is code that no symbol covers, and whose bounds the unwind tables give.
type NamelessFunction struct {
	// Label is its file and its link-time address, as in "libfoo.so+0x1a40".
	Label string
	// Build is the same for two functions if their files have the same code.
	Build string
	// Digest is the same for the function in another build if its bytes prove that.
	// It is empty if the file has a twin of it, and unless source lines were asked for.
	Digest string
}
