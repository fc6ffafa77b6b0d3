package pclntab

// The bits of a function's flags.
const (
	flagTopFrame = 1 << iota
	flagWritesSP
)

// A StackUse says how a function moves the stack pointer.
type StackUse struct {
	Name       string
	Start, End uint64
	// Outermost is set for a function with which a stack begins, and Switches
	// for one that moves to another stack.
	Outermost, Switches bool
	// Steps ascend by address.
	Steps []Step
}

// A Step says that, from Start on, the stack pointer is Depth below its value at the function's entry.
type Step struct {
	Start uint64
	Depth int32
}

// FunctionStart returns the entry of the last function at or before an address.
func (t *Table) FunctionStart(address uint64) (start uint64, ok bool) {
	f, ok := t.functionAt(address)
	return f.start, ok
}

// StackUse describes that function. It has no steps if there is none.
func (t *Table) StackUse(address uint64) StackUse {
	f, ok := t.functionAt(address)
	if !ok {
		return StackUse{}
	}
	use := StackUse{Name: text(t.names, f.field(fieldName)), Start: f.start, End: f.start}
	if flags := from(f.record, 4*t.flagsField()+1); len(flags) > 0 {
		use.Outermost, use.Switches = flags[0]&flagTopFrame != 0, flags[0]&flagWritesSP != 0
	}
	f.steps(f.field(fieldStack), func(depth int32, end uint64) bool {
		use.Steps, use.End = append(use.Steps, Step{use.End, depth}), min(f.start+end, f.end)
		return use.End < f.end
	})
	return use
}
