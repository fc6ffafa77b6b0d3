package record

import (
	"github.com/proflens/proflens/internal/binary/buildcache"
	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/binary/unwind"
	"github.com/proflens/proflens/internal/perf/perfevent"
	"github.com/proflens/proflens/internal/perf/proc"
	"github.com/proflens/proflens/internal/perf/stackends"
)

// An unwinder turns the threads' states into call chains as they are sampled, so that the file holds no stacks.
type unwinder struct {
	arch   *unwind.Arch
	walker unwind.Walker
	// ends counts the samples that were written.
	ends stackends.Tally
	// tables holds nil for a binary that cannot be read.
	tables map[*mappedFile]*unwind.Table
	open   []*elffile.File

	// space is that of the sample at hand. lookup is codeAt, bound once.
	space  *space
	lookup unwind.Space
	// sampled has the formats of the kernel's samples, which end in a thread's state.
	sampled map[*recordedEvent]*perfevent.Format
	state   unwind.State
	chain   []uint64
	record  []byte
}

func newUnwinder(arch *unwind.Arch) *unwinder {
	u := &unwinder{arch: arch, ends: stackends.Tally{}, tables: map[*mappedFile]*unwind.Table{},
		sampled: map[*recordedEvent]*perfevent.Format{}, state: unwind.State{Arch: arch}}
	u.lookup = u.codeAt
	return u
}

// replaceState returns one of the kernel's samples with a call chain in place of its registers and stack.
func (u *unwinder) replaceState(event *recordedEvent, record []byte, spaces addressSpaces) []byte {
	if u.sampled[event] == nil {
		attr := event.format.Attr
		attr.SampleType, attr.SampleRegsUser = attr.SampleType|stateFields, u.arch.PerfMask
		u.sampled[event] = perfevent.NewFormat(attr, perfevent.LittleEndian)
	}
	var view perfevent.SampleView
	format, state := u.sampled[event], &u.state
	_ = format.ViewSample(record, &view) // the kernel's records are whole
	registers, stack, _ := format.UserState(&view)
	var kernel []byte
	kernel, state.Chain = perfevent.LittleEndian.CutUserChain(view.Callchain, state.Chain[:0])
	u.chain = u.chain[:0]
	if registers != nil { // or else it is a thread of the kernel's
		state.SetFromPerf(u.arch.PerfMask, registers)
		state.Stack = stack
		u.chain, _ = u.appendChain(u.chain, spaces.of(view.PID), state)
	}
	u.record = format.AppendUnwound(u.record[:0], record, &view, kernel, u.chain)
	return u.record
}

// appendChain appends the user-space part of a call chain, in the form of perffile.StartNote.
func (u *unwinder) appendChain(chain []uint64, of *space, state *unwind.State) ([]uint64, unwind.End) {
	u.space = of
	callers, end := u.walker.Walk(state, u.lookup)
	chain = append(chain, perfevent.ContextUser, state.PC())
	for _, caller := range callers {
		if !caller.Return {
			chain = append(chain, perfevent.ContextUser)
		}
		chain = append(chain, caller.Address)
	}
	if end == unwind.OtherArch { // the frame pointers are better than nothing
		chain = append(chain, state.Chain...)
	}
	if end != unwind.Complete {
		chain = append(chain, uint64(end))
	}
	return chain, end
}

// count notes how a chain that was written ends.
func (u *unwinder) count(chain []byte) {
	_, end := perfevent.LittleEndian.CutEnd(chain)
	u.ends[unwind.End(end).Reason()]++
}

func (u *unwinder) codeAt(address uint64) unwind.Code {
	found, placed := u.space.find(address)
	if placed.file == nil {
		found, _, _ = u.space.generated.At(address)
		return unwind.Code{Start: found.Start, End: found.End}
	}
	table, known := u.tables[placed.file]
	if !known {
		if file := placed.file.openELF(); file != nil {
			table, u.open = unwind.NewTable(u.arch, file, nil), append(u.open, file)
		}
		u.tables[placed.file] = table
	}
	return unwind.Code{Start: found.Start, End: found.End, Table: table, Missing: table == nil, Base: placed.base}
}

// openELF maps the very file that the process did. It returns nil if that is gone.
func (f *mappedFile) openELF() *elffile.File {
	if f.mmap.Path == buildcache.VDSO {
		image, _ := proc.VDSO() // an empty one is no ELF file
		file, _ := elffile.FromBytes(buildcache.VDSO, image)
		return file
	}
	held := f.file
	if held == nil {
		if held = locate(&f.mmap).file; held == nil {
			return nil
		}
		defer held.Close()
	}
	file, err := elffile.FromFile(held)
	if err != nil {
		return nil
	}
	if f.version != (version{}) && (file.Info.Size() != f.version.size || file.Info.ModTime().UnixNano() != f.version.modified.Nano()) {
		_ = file.Close()
		return nil
	}
	return file
}

func (u *unwinder) close() {
	for _, file := range u.open {
		_ = file.Close()
	}
}
