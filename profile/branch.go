package profile

// A BranchSource is what recorded a profile's branches.
type BranchSource string

// The sources of branch stacks.
const (
	HardwareBranches BranchSource = "hardware"
	SoftwareBranches BranchSource = "software"
)

// A BranchStack is the branch history of one sample. Stacks are too many to
// keep, so readers pass each to ReadOptions.Branches.
type BranchStack struct {
	// Event indexes Profile.Events.
	Event int
	Task  *Task
	// IP is the sampled instruction.
	IP Address
	// Callers is the sample's call chain above IP, innermost first. Only a
	// perf.data that is read without LeafOnly gives one.
	Callers []Address
	// Branches are as stored, newest first, and may be empty.
	Branches []Branch
	// Untaken counts the entries that Branches leaves out: those that fell
	// through, and those on a path that the CPU speculated on and gave up.
	Untaken int
	// Period is how many events the stack stands for. It is 0 where the file does
	// not say, and for the software sampler, which repeats a stack to weigh it.
	Period uint64
	// Repeat marks such a copy of the stack before, or of a part of it. It adds weight, but no evidence.
	Repeat bool
}

// A Branch is one taken jump, call or return.
type Branch struct {
	From, To Address
	// At most one of these is set, and neither where the hardware did not say.
	Predicted, Mispredicted bool
}

// An Address is a virtual address and what was mapped there at the time.
type Address struct {
	Mapping *Mapping // nil if nothing was
	Virtual uint64
}
