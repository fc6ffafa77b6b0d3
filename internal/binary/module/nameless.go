package module

import (
	"bytes"
	"crypto/sha256"
	"debug/elf"
	"encoding/hex"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/proflens/proflens/internal/binary/arm64"
	"github.com/proflens/proflens/internal/binary/cfi"
	"github.com/proflens/proflens/internal/binary/span"
	"github.com/proflens/proflens/internal/binary/x86"
	"github.com/proflens/proflens/profile"
)

// shortestProof is the fewest bytes that tell a function from the many small ones that compilers make alike.
const shortestProof = 16

// nameless holds the functions that only the unwind tables know.
type nameless struct {
	sync.Mutex
	frames *cfi.Section
	found  map[namelessKey]*profile.NamelessFunction
	// bySize lists the starts of all functions. It is made for the first digest.
	bySize map[uint64][]uint64
}

type namelessKey struct {
	start    uint64
	digested bool
}

// Nameless returns the function around an address that no symbol covers, or
// nil. With digest, it can be matched in other builds.
func (m *Module) Nameless(address uint64, digest bool) *profile.NamelessFunction {
	if m.File == nil {
		return nil
	}
	n := &m.nameless
	n.Lock()
	defer n.Unlock()
	if n.frames == nil {
		n.frames, n.found = cfi.EHFrame(m.File), map[namelessKey]*profile.NamelessFunction{}
	}
	entry, ok := n.frames.Find(address)
	if !ok {
		return nil
	}
	key := namelessKey{entry.Start, digest}
	if n.found[key] == nil {
		f := &profile.NamelessFunction{Label: fmt.Sprintf("%s+%#x", path.Base(strings.TrimSuffix(m.home, deletedMark)), entry.Start)}
		if digest {
			f.Build, f.Digest = m.finder.factsOf(m.File).fingerprint(), m.digest(entry.Range)
		}
		n.found[key] = f
	}
	return n.found[key]
}

// digest covers all of a function but its distances to other code and data, which any relink changes.
func (m *Module) digest(function span.Range) string {
	n, code := &m.nameless, m.Code(function.Start, function.Size())
	if n.bySize == nil {
		n.bySize = map[uint64][]uint64{}
		for entry := range n.frames.Entries {
			n.bySize[entry.Size()] = append(n.bySize[entry.Size()], entry.Start)
		}
	}
	if uint64(len(code)) != function.Size() || len(code) < shortestProof {
		return ""
	}
	mask := fixedBits(m.File.Machine, code)
	isTwin := func(start uint64) bool {
		return start != function.Start && equalUnder(mask, code, m.Code(start, function.Size()))
	}
	if slices.ContainsFunc(n.bySize[function.Size()], isTwin) {
		return ""
	}
	for i := range mask {
		mask[i] &= code[i]
	}
	sum := sha256.Sum256(mask)
	return hex.EncodeToString(sum[:16])
}

func equalUnder(mask, a, b []byte) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range mask {
		if (a[i]^b[i])&mask[i] != 0 {
			return false
		}
	}
	return true
}

// fixedBits marks the bits of a function that do not depend on where anything lies.
func fixedBits(machine elf.Machine, code []byte) []byte {
	mask, size := bytes.Repeat([]byte{0xff}, len(code)), uint64(len(code))
	switch machine {
	case elf.EM_X86_64:
		for at, in := range x86.Instructions(code, 0) {
			whole := code[at:][:in.Len]
			if target, direct := in.Target(at); direct && target >= size && in.Len > 4 {
				clear(mask[at:][in.Len-4 : in.Len])
			} else if _, relative := in.RIPRelative(at); relative {
				distance := []byte{byte(in.Disp), byte(in.Disp >> 8), byte(in.Disp >> 16), byte(in.Disp >> 24)}
				clear(mask[at+uint64(max(bytes.Index(whole, distance), 0)):][:len(distance)])
			}
		}
	case elf.EM_AARCH64:
		for at, in := range arm64.Instructions(code, 0) {
			if kind, target := in.Branch(at); (kind == x86.Call || kind == x86.Jump) && target >= size {
				copy(mask[at:], "\x00\x00\x00\xfc")
			}
		}
	}
	return mask
}

// SameBuild reports whether two binaries have the same code.
func SameBuild(a, b *Module) bool {
	return a.finder.factsOf(a.File).fingerprint() == b.finder.factsOf(b.File).fingerprint()
}
