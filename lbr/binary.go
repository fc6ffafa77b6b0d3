package lbr

import (
	"bytes"
	"cmp"
	"debug/elf"
	"errors"
	"fmt"

	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/binary/machine"
	"github.com/proflens/proflens/internal/binary/module"
	"github.com/proflens/proflens/profile"
)

// ErrUndecodable is the cause when a binary's instructions cannot be found.
var ErrUndecodable = errors.New("cannot find its instructions")

// A binaryFile is the binary that a profile is for.
type binaryFile struct {
	*module.Module
	// path is what the user called it.
	path string
	// mapping is set where the recording, and not the user, named it.
	mapping  *profile.Mapping
	decode   machine.Decoder
	warnings []string
}

func (b *binaryFile) prepareDecoding() (err error) {
	if b.File.DebugOnly() {
		return fmt.Errorf("%w: it is a debug file, and the binary was not found; give that with another --binary", ErrUndecodable)
	}
	if b.decode, err = machine.For(b.File.Machine); err != nil {
		return fmt.Errorf("%w: %w", ErrUndecodable, err)
	}
	return nil
}

func (b *binaryFile) instructions(symbol *profile.Symbol) []machine.Instruction {
	return b.decode(b.Code(symbol.Start, symbol.Size), symbol.Start)
}

// halves yields the binary, and its separate debug file if it needs one.
func (b *binaryFile) halves(yield func(*elffile.File) bool) {
	if yield(b.File) && !b.File.Has(".symtab") && b.DebugFile() != nil {
		yield(b.DebugFile())
	}
}

func (b *binaryFile) hasSection(name string) bool {
	for file := range b.halves {
		if file.Section(name) != nil {
			return true
		}
	}
	return false
}

// flowSensitive reports whether the discriminators are LLVM's flow-sensitive ones.
func (b *binaryFile) flowSensitive() bool {
	for file := range b.halves {
		symbols := file.Symbols(elf.SHT_SYMTAB)
		for i := range symbols.Len() {
			if s := symbols.At(i); s.Type == elf.STT_OBJECT && symbols.Name(s.NameOffset) == "__llvm_fs_discriminator__" {
				return true
			}
		}
	}
	return false
}

// A compiler is what built a binary. gcc is a major version, or 0.
type compiler struct {
	llvm bool
	gcc  int
}

// compiler reads .comment. GCC is named in most, for the C library's start-up
// files, so it counts only where LLVM is not.
func (b *binaryFile) compiler() (c compiler) {
	comments, _ := b.File.Data(".comment")
	if comments == nil && b.DebugFile() != nil {
		comments, _ = b.DebugFile().Data(".comment")
	}
	for comment := range bytes.SplitSeq(comments, []byte{0}) {
		c.llvm = c.llvm || bytes.Contains(comment, []byte("clang version")) || bytes.HasPrefix(comment, []byte("rustc"))
		if _, version, ok := bytes.Cut(comment, []byte(") ")); ok && bytes.HasPrefix(comment, []byte("GCC: ")) {
			var major int
			_, _ = fmt.Sscanf(string(version), "%d.", &major)
			c.gcc = max(c.gcc, major)
		}
	}
	return c
}

func (b *binaryFile) codeStart() uint64 {
	if segments := b.File.CodeSegments(); len(segments) > 0 {
		return segments[0].Vaddr
	}
	return 0
}

// identity is equal for the same build.
func (b *binaryFile) identity() string { return cmp.Or(b.File.BuildID, b.Path) }

// locate looks up the source positions of the functions' instructions.
func (e *Execution) locate(functions ...*function) {
	// An interpreter's one function may be most of the work, so share it out in pieces.
	const piece = 256
	var pieces []spot
	for _, f := range functions {
		if f.frames == nil {
			f.frames = make([][]profile.Frame, len(f.code))
			for i := 0; i < len(f.code); i += piece {
				pieces = append(pieces, spot{f, i})
			}
		}
	}
	if len(pieces) == 0 {
		return
	}
	e.failure = cmp.Or(e.failure, elffile.InParallel(len(pieces), func(n int) {
		f, first := pieces[n].function, pieces[n].i
		addresses := make([]uint64, min(piece, len(f.code)-first))
		for i := range addresses {
			addresses[i] = f.code[first+i].Address
		}
		if data := e.binary.DWARF(); data != nil && data.FramesOfRun(f.frames[first:], addresses, f.Name) {
			return
		}
		for i, address := range addresses {
			f.frames[first+i] = e.binary.Frames(address, f.Symbol)
		}
	}))
}
