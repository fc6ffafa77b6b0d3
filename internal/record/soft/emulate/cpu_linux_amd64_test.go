package emulate

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A cpu runs single instructions for real, in a child that never gets to its own.
type cpu struct {
	t          *testing.T
	pid        int
	memory     *os.File
	initial    unix.PtraceRegs
	code, data uint64
	area       []byte
}

// dataSize bytes at cpu.data lie across a page boundary.
const dataSize = 1024

func newCPU(t *testing.T) *cpu {
	runtime.LockOSThread()
	cmd := exec.Command("/proc/self/exe")
	cmd.SysProcAttr = &syscall.SysProcAttr{Ptrace: true}
	c := &cpu{t: t, area: make([]byte, 1<<14)}
	c.check(cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	c.pid = cmd.Process.Pid
	c.wait()
	c.check(unix.PtraceGetRegs(c.pid, &c.initial))
	var err error
	c.memory, err = os.OpenFile(fmt.Sprintf("/proc/%d/mem", c.pid), os.O_RDWR, 0)
	c.check(err)
	t.Cleanup(func() { c.memory.Close() })
	c.code, c.data = c.initial.Rip, c.initial.Rsp&^(pageSize-1)-4*pageSize-dataSize/2
	c.ExtendedState()
	return c
}

func (c *cpu) check(err error) {
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *cpu) wait() unix.Signal {
	var status unix.WaitStatus
	_, err := unix.Wait4(c.pid, &status, 0, nil)
	c.check(err)
	return status.StopSignal()
}

func (c *cpu) transferArea(request uintptr) {
	area := unix.Iovec{Base: &c.area[0], Len: uint64(len(c.area))}
	_, _, errno := unix.Syscall6(unix.SYS_PTRACE, request, uintptr(c.pid), unix.NT_X86_XSTATE, uintptr(unsafe.Pointer(&area)), 0, 0)
	if errno != 0 {
		c.t.Fatal(errno)
	}
	c.area = c.area[:area.Len]
}

func (c *cpu) ExtendedState() []byte {
	c.transferArea(unix.PTRACE_GETREGSET)
	return c.area
}

func (c *cpu) ReadMemory(address uint64, buffer []byte) bool {
	_, err := c.memory.ReadAt(buffer, int64(address))
	return err == nil
}

func (c *cpu) write(address uint64, data []byte) {
	_, err := c.memory.WriteAt(data, int64(address))
	c.check(err)
}

func fields(r *unix.PtraceRegs) [16]*uint64 {
	return [16]*uint64{&r.Rax, &r.Rcx, &r.Rdx, &r.Rbx, &r.Rsp, &r.Rbp, &r.Rsi, &r.Rdi, &r.R8, &r.R9, &r.R10, &r.R11, &r.R12, &r.R13,
		&r.R14, &r.R15}
}

// execute returns the registers after one instruction, and SIGTRAP unless it faulted.
func (c *cpu) execute(state Registers, repeats bool) (Registers, unix.Signal) {
	regs := c.initial
	for i, field := range fields(&regs) {
		*field = state.General[i]
	}
	regs.Eflags, regs.Orig_rax, regs.Fs_base = state.Flags, ^uint64(0), state.FS
	c.check(unix.PtraceSetRegs(c.pid, &regs))
	for {
		c.check(unix.PtraceSingleStep(c.pid))
		signal := c.wait()
		c.check(unix.PtraceGetRegs(c.pid, &regs))
		if signal != unix.SIGTRAP || !repeats || regs.Rip != c.code {
			for i, field := range fields(&regs) {
				state.General[i] = *field
			}
			state.IP, state.Flags = regs.Rip, regs.Eflags
			return state, signal
		}
	}
}
