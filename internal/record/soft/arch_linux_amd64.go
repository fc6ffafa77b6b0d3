package soft

import (
	"debug/elf"
	"time"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/internal/binary/unwind"
	"github.com/proflens/proflens/internal/record/soft/emulate"
)

// standardBurst is in instructions.
const standardBurst = 10_000

type amd64 struct {
	*remote
	// regs have the 64-bit layout even for a 32-bit thread.
	regs    unix.PtraceRegs
	area    [2688]byte // XSAVE's, up to the end of the AVX-512 state
	machine *emulate.Machine
}

func newArchitecture(memory *remote) (architecture, error) {
	return &amd64{remote: memory}, nil
}

func (*amd64) elfMachine() elf.Machine { return elf.EM_X86_64 }

func (a *amd64) read(tid int) (registers, bool) {
	const compatibilitySegment = 0x23
	a.use(tid)
	r := &a.regs
	err := ptracePointer(unix.PTRACE_GETREGS, tid, 0, r)
	return registers{
		ip: r.Rip, stack: r.Rsp, frame: r.Rbp, is64Bit: r.Cs != compatibilitySegment,
		call: int64(r.Orig_rax), args: [3]uint64{r.Rdi, r.Rsi, r.Rdx}, result: r.Rax,
	}, err == nil
}

func (a *amd64) state() *unwind.State {
	r, state := &a.regs, &unwind.State{Arch: unwind.AMD64, Read: a.ReadMemory}
	state.SetInOrder(r.Rax, r.Rdx, r.Rcx, r.Rbx, r.Rsi, r.Rdi, r.Rbp, r.Rsp, r.R8, r.R9, r.R10, r.R11, r.R12, r.R13, r.R14, r.R15, r.Rip)
	return state
}

func (a *amd64) write(call int64, result uint64) {
	a.regs.Orig_rax, a.regs.Rax = uint64(call), result
	_ = ptracePointer(unix.PTRACE_SETREGS, a.tid, 0, &a.regs)
}

func (a *amd64) timeout() (time.Duration, uint64) {
	switch a.regs.Orig_rax {
	case unix.SYS_EPOLL_WAIT, unix.SYS_EPOLL_PWAIT:
		return time.Duration(int32(a.regs.R10)) * time.Millisecond, 0
	case unix.SYS_EPOLL_PWAIT2:
		return a.timespec(a.regs.R10), 0
	case unix.SYS_IO_GETEVENTS:
		return a.timespec(a.regs.R8), 0
	case unix.SYS_RT_SIGTIMEDWAIT:
		return a.timespec(a.regs.Rdx), resultAgain
	case unix.SYS_SEMTIMEDOP:
		return a.timespec(a.regs.R10), resultAgain
	}
	return 0, 0
}

// An emulated burst is over at once.
type emulated struct {
	*amd64
	length  int
	earlier *glimpse
}

func (a *amd64) beginBurst(instructions int, earlier *glimpse) burst {
	if a.machine == nil {
		a.machine = emulate.New()
	}
	return &emulated{a, instructions, earlier}
}

func (*amd64) isOwnTrap(int) bool { return false }

func (b *emulated) advance() bool {
	b.machine.Watch(0, 0)
	if b.earlier != nil {
		b.machine.Watch(b.earlier.registers[perfIP], b.earlier.registers[perfSP])
	}
	r := &b.regs
	b.machine.Run(b, emulate.Registers{
		General: [16]uint64{r.Rax, r.Rcx, r.Rdx, r.Rbx, r.Rsp, r.Rbp, r.Rsi, r.Rdi, r.R8, r.R9, r.R10, r.R11, r.R12, r.R13, r.R14, r.R15},
		IP:      r.Rip, Flags: r.Eflags, FS: r.Fs_base, GS: r.Gs_base,
	}, b.length)
	return true
}

func (*emulated) abandon() {}

func (b *emulated) outcome() outcome {
	branches, end := b.machine.Finish()
	o := outcome{branches: branches, end: end.String(), instructions: duration(b.machine.Effort())}
	if b.earlier != nil {
		o.age, o.before = b.earlier.age, branchesSince(b.earlier, b.machine.Visits())
	}
	return o
}

// duration estimates a burst's time in instructions, by costs in cycles that are typical of recent processors.
func duration(e emulate.Effort) int {
	const division, x87, surprise, miss, chainedMiss = 5, 1, 8, 3, 150
	return e.Instructions + instructionsPerCycle*(division*e.Divisions+x87*e.X87+surprise*e.Surprises+miss*e.Misses+chainedMiss*e.Chained)
}

func (a *amd64) ExtendedState() []byte {
	for _, set := range []uintptr{unix.NT_X86_XSTATE, unix.NT_PRFPREG} {
		area := unix.Iovec{Base: &a.area[0], Len: uint64(len(a.area))}
		if ptracePointer(unix.PTRACE_GETREGSET, a.tid, set, &area) == nil {
			return a.area[:area.Len]
		}
	}
	return nil
}
