package cfi

// Columns is how many registers a rule follows, by their DWARF numbers: the
// general ones of x86-64 or arm64, and the program counter.
const Columns = 33

// A Rule leads from the registers at an instruction to those of its caller. It
// counts from the canonical frame address (CFA), which is the caller's stack pointer.
type Rule struct {
	// Saved lists the registers whose values are not simply the same.
	Saved []Saved
	// Expressions holds those that Offset and Saved refer to.
	Expressions *Section
	// The CFA is register Base plus Offset or, if Computed, the expression at Offset.
	Offset   int32
	Base     uint8
	Computed bool
	// Return is the column that holds the return address.
	Return uint8
	// Signal is set for the trampoline to which a signal's handler returns.
	Signal bool
}

// Saved says where one of the caller's registers is.
type Saved struct {
	Column uint8
	Kind   Kind
	// Value is an offset from the CFA, a register, or the place of an expression.
	Value int32
}

// A Kind is a way to keep a register. "At" gives its address, and "Is" its value.
type Kind uint8

// The kinds.
const (
	Same Kind = iota
	Undefined
	AtOffset
	IsOffset
	IsRegister
	AtExpression
	IsExpression
)

// Of returns where a register is.
func (r *Rule) Of(column uint8) Saved {
	for _, saved := range r.Saved {
		if saved.Column == column {
			return saved
		}
	}
	return Saved{Column: column}
}

// A Row is a rule, and the address from which it holds.
type Row struct {
	Start uint64
	Rule
}
