package execution

import (
	"debug/elf"
	"errors"
	"fmt"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/binary/bat"
	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/binary/machine"
	"github.com/proflens/proflens/internal/binary/module"
	"github.com/proflens/proflens/profile"
)

// ErrUndecodable is the cause when a binary's instructions cannot be found.
var ErrUndecodable = errors.New("cannot find its instructions")

// A Binary is the binary that a profile is for.
type Binary struct {
	*module.Module
	// Name is what the user called it.
	Name string
	// Mapping is set where the recording, and not the user, named it.
	Mapping *profile.Mapping
	decode  machine.Decoder
	// doubts are about whether it is what ran.
	doubts diagnostic.List
	kernel bool
}

// PrepareDecoding finds the decoder of the binary's architecture.
func (b *Binary) PrepareDecoding() (err error) {
	if b.File.DebugOnly() {
		return fmt.Errorf("%w: it is a debug file, and the binary was not found; give that with another --binary", ErrUndecodable)
	}
	b.decode, err = machine.For(b.File.Machine)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUndecodable, err)
	}
	return nil
}

// Halves yields the binary, and its separate debug file if it needs one.
func (b *Binary) Halves(yield func(*elffile.File) bool) {
	if yield(b.File) && !b.File.Has(".symtab") && b.DebugFile() != nil {
		yield(b.DebugFile())
	}
}

// HasSection looks in both halves.
func (b *Binary) HasSection(name string) bool {
	for file := range b.Halves {
		if file.Section(name) != nil {
			return true
		}
	}
	return false
}

// SectionData returns the contents of a section of either half, or nil.
func (b *Binary) SectionData(name string) ([]byte, error) {
	for file := range b.Halves {
		if file.Has(name) {
			return file.Data(name)
		}
	}
	return nil, nil
}

// IsBOLTed reports whether BOLT wrote the binary.
func (b *Binary) IsBOLTed() bool { return b.HasSection(bat.InfoSection) || b.HasSection(bat.Section) }

// OffInstructions counts the offsets into the function at an address that are not those of its instructions.
func (b *Binary) OffInstructions(start uint64, offsets []uint64) (stray int) {
	e := &Execution{Binary: b, decoded: map[uint64]*Function{}}
	f := e.FunctionAt(start)
	if f == nil {
		return 0
	}
	for _, offset := range offsets {
		if _, found := f.Find(start + offset); !found {
			stray++
		}
	}
	return stray
}

// FlowSensitive reports whether the discriminators are LLVM's flow-sensitive ones.
func (b *Binary) FlowSensitive() bool {
	for file := range b.Halves {
		symbols := file.Symbols(elf.SHT_SYMTAB)
		for i := range symbols.Len() {
			if s := symbols.At(i); s.Type == elf.STT_OBJECT && symbols.Name(s.NameOffset) == "__llvm_fs_discriminator__" {
				return true
			}
		}
	}
	return false
}

// Locate looks up the source positions of the functions' instructions. Call it under elffile.Guard.
func (e *Execution) Locate(functions ...*Function) {
	// An interpreter's one function may be most of the work, so share it out in pieces.
	const piece = 256
	var pieces []Instruction
	for _, f := range functions {
		if f.Frames == nil {
			f.Frames = make([][]profile.Frame, len(f.Code))
			for i := 0; i < len(f.Code); i += piece {
				pieces = append(pieces, Instruction{f, i})
			}
		}
	}
	if len(pieces) == 0 {
		return
	}
	err := elffile.InParallel(len(pieces), func(n int) {
		f, first := pieces[n].Function, pieces[n].Index
		addresses := make([]uint64, min(piece, len(f.Code)-first))
		for i := range addresses {
			addresses[i] = f.Code[first+i].Address
		}
		if data := e.Binary.DWARF(); data != nil && data.FramesOfRun(f.Frames[first:], addresses, f.Name) {
			return
		}
		for i, address := range addresses {
			f.Frames[first+i] = e.Binary.Frames(address, f.Symbol)
		}
	})
	if err != nil {
		for _, f := range functions {
			f.Frames = nil
		}
		panic(fault{})
	}
}

// A fault hands a worker's read past the end of a shrunken file on to the caller's elffile.Guard.
type fault struct{}

func (fault) Addr() uintptr { return 0 }
