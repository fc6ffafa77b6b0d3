package symbolize

import (
	"slices"

	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/binary/module"
	"github.com/proflens/proflens/internal/binary/unwind"
	"github.com/proflens/proflens/profile"
)

// Unwinder returns one for a recording that is being read. It follows only the
// binaries that are proven to be those that ran. Use it as profile.ReadOptions.Unwinder.
func (s *Symbolizer) Unwinder(p *profile.Profile) profile.Unwinder {
	u := &unwinder{finder: s.finder(), profile: p, recording: s.finder().For(p),
		used: map[*profile.Mapping]usedCode{}, tables: map[*module.Module]*unwind.Table{}}
	u.state.Arch, u.space = unwind.ArchOf(p.Host.Arch), u.codeAt
	return u
}

type unwinder struct {
	finder  *module.Finder
	profile *profile.Profile
	// recording judges by what has been read so far.
	recording *module.Recording
	used      map[*profile.Mapping]usedCode
	tables    map[*module.Module]*unwind.Table

	walker unwind.Walker
	state  unwind.State
	space  unwind.Space
	find   func(address uint64) *profile.Mapping
}

// usedCode is what a mapping was taken to hold.
type usedCode struct {
	unwind.Code
	module *module.Module
}

func (u *unwinder) Unwind(stack *profile.StackCopy, frame func(address uint64, isReturn bool)) (broken string) {
	state := &u.state
	if state.Arch == nil && u.profile.Host.Arch == "" {
		state.Arch = unwind.ArchByMask(stack.RegisterMask)
	}
	if state.Arch == nil {
		return unwind.OtherArch.Reason()
	}
	state.SetFromPerf(stack.RegisterMask, stack.Registers)
	state.Stack, state.Chain, u.find = stack.Stack, stack.Chain, stack.Find
	callers, end := u.walker.Walk(state, u.space)
	if state.PC() != 0 {
		frame(state.PC(), false)
	}
	for _, caller := range callers {
		frame(caller.Address, caller.Return)
	}
	return end.Reason()
}

func (u *unwinder) codeAt(address uint64) unwind.Code {
	m := u.find(address)
	if m == nil {
		return unwind.Code{}
	}
	used, known := u.used[m]
	if known {
		return used.Code
	}
	used = usedCode{Code: unwind.Code{Start: m.Start, End: m.End}}
	match := findIn(u.recording, m)
	switch {
	case match.Proven():
		linked, inFile := match.Address(address)
		offset, _ := match.Module.File.Offset(linked)
		if !inFile {
			return unwind.Code{}
		}
		used.module, used.Table, used.Base = match.Module, u.tableOf(match.Module), address-offset
	case !module.HoldsGeneratedCode(m):
		used.Missing = true
	}
	u.used[m] = used
	return used.Code
}

func (u *unwinder) tableOf(m *module.Module) *unwind.Table {
	if u.tables[m] == nil {
		u.tables[m] = unwind.NewTable(u.state.Arch, m.File, m.DebugFile)
	}
	return u.tables[m]
}

func (u *unwinder) Finish() {
	p, whole, disproved := u.profile, u.finder.For(u.profile), map[*profile.Mapping]bool{}
	for m, used := range u.used {
		if used.module == nil {
			continue
		}
		if match := findIn(whole, m); !match.Proven() || match.Module != used.module && !module.SameBuild(match.Module, used.module) {
			disproved[m] = true
		}
	}
	for i := 0; i < len(p.Samples) && len(disproved) > 0; i++ {
		s := &p.Samples[i]
		if last := slices.IndexFunc(s.Stack, func(l int32) bool { return disproved[p.Locations[l].Mapping] }); last >= 0 {
			s.Stack, s.Broken = s.Stack[:last+1], unwind.NoBinary.Reason()
		}
	}
}

func findIn(recording *module.Recording, m *profile.Mapping) (match *module.Match) {
	if err := elffile.Guard(func() error { match = recording.Find(m); return nil }); err != nil {
		return &module.Match{Err: err}
	}
	return match
}
