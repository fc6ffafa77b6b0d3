package golden

import (
	"os/exec"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/proflens/proflens/internal/testing/testenv"
)

// An execution is every instruction that a small static program ran, in order.
type execution struct {
	path, binary string // where it is said to have run, and where it is
	code         map[uint64]instruction
	addresses    []uint64
}

type instruction struct {
	mnemonic string
	next     uint64
}

// trace steps through a program. Samples drawn from that depend on no clock.
func trace(t testing.TB, binary string, args ...string) *execution {
	t.Helper()
	run := &execution{path: binary, binary: binary, code: disassemble(t, binary)}
	runtime.LockOSThread() // the tracer is a thread
	defer runtime.UnlockOSThread()
	cmd := exec.Command(binary, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Ptrace: true}
	check(t, cmd.Start())
	defer func() { _ = cmd.Process.Release() }()
	for pid := cmd.Process.Pid; ; {
		var status syscall.WaitStatus
		_, err := syscall.Wait4(pid, &status, 0, nil)
		check(t, err)
		if status.Exited() {
			return run
		}
		if status.StopSignal() != syscall.SIGTRAP {
			_ = cmd.Process.Kill()
			t.Fatalf("%s: wait status %#x", binary, status)
		}
		var registers syscall.PtraceRegs
		check(t, syscall.PtraceGetRegs(pid, &registers))
		run.addresses = append(run.addresses, registers.Rip)
		check(t, syscall.PtraceSingleStep(pid))
	}
}

var disassemblyLine = regexp.MustCompile(`(?m)^ *([0-9a-f]+):((?: [0-9a-f]{2})+) *\t(\S+)`)

func disassemble(t testing.TB, binary string) map[uint64]instruction {
	code := map[uint64]instruction{}
	for _, line := range disassemblyLine.FindAllStringSubmatch(testenv.Run(t, "", "llvm-objdump", "-d", binary), -1) {
		address, err := strconv.ParseUint(line[1], 16, 64)
		check(t, err)
		code[address] = instruction{line[3], address + uint64(len(strings.Fields(line[2])))}
	}
	return code
}
