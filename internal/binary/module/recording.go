package module

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/proflens/proflens/internal/binary/buildcache"
	"github.com/proflens/proflens/internal/binary/lazy"
	"github.com/proflens/proflens/profile"
)

// A Recording finds the code behind one profile's mappings. It is safe for
// concurrent use.
type Recording struct {
	finder  *Finder
	profile *profile.Profile
	matches lazy.Map[*profile.Mapping, *Match]
	// local reports whether the recording's inodes mean something here.
	local func() bool
	dumps func() map[int]*profile.Mapping
}

// For returns the search for a profile's binaries. Call it once the profile is read.
func (f *Finder) For(p *profile.Profile) *Recording {
	r := &Recording{finder: f, profile: p}
	r.local, r.dumps = sync.OnceValue(r.isLocal), sync.OnceValue(r.jitDumps)
	return r
}

// A Match is the code behind a mapping, or the reason why that is unknown.
type Match struct {
	// Module is nil if Err is not.
	Module *Module
	// Err says why no name can be trusted, and what to do about it.
	Err error
	// Inferred says what Module and its addresses were inferred from. It is
	// empty if they are proven.
	Inferred string
	// Rejected lists the files that were tried and are not the one.
	Rejected []Rejection

	// mapping's offsets lead to addresses. If it is nil, bias does.
	mapping *profile.Mapping
	bias    uint64
	// limit, if set, ends the addresses for which bias holds.
	limit uint64
	// doubtful is set if the file itself is inferred, and not only its place.
	doubtful bool
}

// A Rejection is a file that did not run, and how that is known.
type Rejection struct {
	Path, Why string
}

// Address turns an address in the process into one of Module.
func (m *Match) Address(address uint64) (uint64, bool) {
	if m.mapping != nil {
		return m.Module.File.Address(m.mapping.FileOffset(address))
	}
	return address - m.bias, m.Module != nil && (m.limit == 0 || address-m.bias < m.limit)
}

// Proven reports whether Module has the very code that ran.
func (m *Match) Proven() bool {
	return m.Err == nil && m.Module.File != nil && !m.Module.debugOnly && !m.doubtful
}

// HoldsGeneratedCode reports whether a mapping is of the kinds that a JIT compiler fills.
func HoldsGeneratedCode(m *profile.Mapping) bool {
	return m.CopyOf == nil && m.Doubt == "" &&
		(m.Anonymous() || isJITMap(m.Path) || strings.HasPrefix(m.Path, "/memfd:") && m.BuildID == "")
}

func (m *Match) infer(basis string) {
	if m.Inferred != "" {
		basis = m.Inferred + ", and " + basis
	}
	m.Inferred = basis
}

func failure(format string, args ...any) *Match { return &Match{Err: fmt.Errorf(format, args...)} }

// Find returns the code behind a mapping, which may be nil.
func (r *Recording) Find(m *profile.Mapping) *Match {
	return r.matches.Get(m, func() *Match {
		switch {
		case m == nil:
			return failure("the recording shows nothing mapped there")
		case m.Doubt != "":
			return &Match{Err: errors.New(m.Doubt)}
		case m.Kernel:
			return r.findKernel(m)
		case m.CopyOf != nil:
			return r.findCopy(m)
		case m.Path == buildcache.VDSO:
			return r.findVDSO(m)
		case m.Anonymous() && !strings.HasPrefix(m.Path, "/memfd:"), isJITMap(m.Path):
			return r.findJIT(m)
		}
		match := r.findFile(m)
		// Some runtimes keep their compiled code in a file without a name.
		if match.Err != nil && strings.HasSuffix(m.Path, deletedMark) && m.BuildID == "" {
			if jit := r.findJIT(m); jit.Err == nil {
				return jit
			}
		}
		return match
	})
}

// Check returns nil if a module that the user named is what a mapping ran, and
// otherwise says how it is known not to be.
func (r *Recording) Check(m *profile.Mapping, module *Module) error {
	m = cmp.Or(m.CopyOf, m)
	v := r.searchFor(m).judge(module.File, asserted)
	if v.strength == refuted {
		return fmt.Errorf("%s is not the %s that was recorded: %s", module.Path, m.Path, v.why)
	}
	return nil
}

const deletedMark = " (deleted)"

// isLocal looks for a recorded file that is still in place. Failing that, one
// file that differs proves nothing, but several show another file system.
func (r *Recording) isLocal() bool {
	differing := map[string]bool{}
	for _, m := range r.profile.Mappings {
		if m.File.Inode == 0 || differing[m.Path] {
			continue
		}
		if file, err := r.finder.open(m.Path); err == nil {
			if _, same := r.finder.hasInode(file, m.File); same {
				return true
			}
			differing[m.Path] = true
		}
	}
	return len(differing) <= 1 && r.profile.Host.Name != "" && !r.isForeign()
}

// isForeign reports whether the recording names another machine than this one.
func (r *Recording) isForeign() bool {
	name, _ := os.Hostname()
	return r.profile.Host.Name != "" && r.profile.Host.Name != name
}
