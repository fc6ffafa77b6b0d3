package profile

import "fmt"

// A Location is a place in the code. A reader fills in what the file holds,
// and package symbolize the rest.
type Location struct {
	// Mapping is nil when nothing was mapped at Address, or the file does not say.
	Mapping *Mapping
	// Address is the virtual address in the process, or 0 if it is unknown.
	Address uint64
	// Return is set for a return address. Symbol and Frames then describe the
	// call that precedes it.
	Return bool

	// LinkAddress is Address as the linker saw it, or 0 if that is unknown.
	LinkAddress uint64
	// Symbol is the function that holds the address, or nil if none can be trusted.
	Symbol *Symbol
	// Nameless is that function, if it has no symbol but known bounds.
	Nameless *NamelessFunction
	// Frames are the source positions, innermost first. The last one lies in Symbol.
	Frames     []Frame
	Confidence Confidence
	// Reason says what an inferred name was inferred from, or why there is none.
	Reason string
}

// A Symbol is a function as the linker sees it. Names are mangled where the
// input has them so.
type Symbol struct {
	Name string
	// Aliases are the other names of the same code.
	Aliases []string
	// Unit is the source file of a function with internal linkage. It tells
	// apart static functions of one name.
	Unit string
	// Namesake is set when another function in the same file has this name.
	Namesake bool
	// Start and Size are link-time values, or 0 where they are unknown.
	Start, Size uint64
}

// A Frame is a position in a source function, which may have been inlined.
type Frame struct {
	// Function is the linkage name where there is one, else the plain name.
	Function string
	File     string
	Line     int
	Column   int
	// Discriminator tells apart the basic blocks of one line, as the compiler
	// encoded it.
	Discriminator uint32
	// StartLine is the line on which Function is declared, or 0.
	StartLine int
	// Unit is the file that declares Function, if it has internal linkage.
	Unit string
}

// Confidence says how a location's name is known.
type Confidence uint8

// The degrees of confidence, weakest first.
const (
	Unknown Confidence = iota
	Inferred
	Exact
)

// String returns "unknown", "inferred" or "exact".
func (c Confidence) String() string {
	switch c {
	case Exact:
		return "exact"
	case Inferred:
		return "inferred"
	default:
		return "unknown"
	}
}

// MarshalText writes the confidence as its name.
func (c Confidence) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalText reads what MarshalText wrote, so that a stored result can be decoded.
func (c *Confidence) UnmarshalText(text []byte) error {
	for _, known := range []Confidence{Unknown, Inferred, Exact} {
		if string(text) == known.String() {
			*c = known
			return nil
		}
	}
	return fmt.Errorf("no such confidence: %q", text)
}
