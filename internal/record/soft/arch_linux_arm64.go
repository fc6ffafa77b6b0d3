package soft

import (
	"debug/elf"
	"encoding/binary"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/internal/binary/arm64"
	"github.com/proflens/proflens/internal/binary/unwind"
)

const (
	// standardBurst is in instructions.
	standardBurst = 400
	// No glimpses are taken, since a burst is too short to show counters.
	glimpsedRegisters = 0
)

type aarch64 struct {
	*remote
	regs unix.PtraceRegs
}

func newArchitecture(memory *remote) (architecture, error) { return &aarch64{remote: memory}, nil }

func (*aarch64) elfMachine() elf.Machine { return elf.EM_AARCH64 }

// transfer reads or writes a set of registers, and returns its size.
func transfer[T any](request, tid int, set uintptr, registers *T) (uintptr, error) {
	area := unix.Iovec{Base: (*byte)(unsafe.Pointer(registers)), Len: uint64(unsafe.Sizeof(*registers))}
	err := ptracePointer(request, tid, set, &area)
	return uintptr(area.Len), err
}

func (a *aarch64) read(tid int) (registers, bool) {
	const callRegister, frameRegister = 8, 29
	a.use(tid)
	r := &a.regs
	size, err := transfer(unix.PTRACE_GETREGSET, tid, unix.NT_PRSTATUS, r)
	if size != unsafe.Sizeof(*r) {
		return registers{ip: r.Regs[7] >> 32, call: -1}, err == nil // r15, of 32-bit registers
	}
	regs := registers{ip: r.Pc, stack: r.Sp, frame: r.Regs[frameRegister], is64Bit: true, call: -1}
	// By the time of a stop, the kernel has ended the call or wound it back, and forgotten it.
	for _, at := range []uint64{r.Pc - arm64.Size, r.Pc} {
		var code [arm64.Size]byte
		if a.ReadMemory(at, code[:]) && arm64.Inst(binary.LittleEndian.Uint32(code[:])).IsSystemCall() {
			regs.call = int64(uint32(r.Regs[callRegister]))
		}
	}
	return regs, err == nil
}

func (a *aarch64) state() *unwind.State {
	state := &unwind.State{Arch: unwind.ARM64, Read: a.ReadMemory}
	state.SetInOrder(append(a.regs.Regs[:], a.regs.Sp, a.regs.Pc)...)
	return state
}

// A result has overwritten the call's first argument, so the call cannot be made again.
// That is why read reports no result, and the tracer then has no use for these two.
func (*aarch64) write(int64, uint64)              {}
func (*aarch64) timeout() (time.Duration, uint64) { return 0, 0 }

func (*aarch64) isOwnTrap(tid int) bool {
	const hardwareBreakpoint = 4 // TRAP_HWBKPT
	return signalInfo(tid).code == hardwareBreakpoint
}

// setBreakpoint uses the first of the CPU's own, so no code is changed and no other thread is caught.
func setBreakpoint(tid int, address uint64, enabled bool) error {
	const wholeInstructionInUserCode = 0xf<<5 | 2<<1
	state := struct {
		_, _       uint32
		address    uint64
		control, _ uint32
	}{address: address, control: wholeInstructionInUserCode}
	if enabled {
		state.control |= 1
	}
	_, err := transfer(unix.PTRACE_SETREGSET, tid, unix.NT_ARM_HW_BREAK, &state)
	return err
}
