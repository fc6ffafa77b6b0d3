package soft

import (
	"encoding/binary"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/internal/binary/arm64"
	"github.com/proflens/proflens/internal/binary/x86"
	"github.com/proflens/proflens/internal/record/sampler"
)

// codeRun is how much code is read at a time.
const codeRun = 1024

// A followed burst lets the thread itself run from one branch to the next, and decides each from its registers.
type followed struct {
	*aarch64
	thread, length int
	code           map[uint64]*[codeRun]byte
	// breakpoint is where the thread should stop next, or 0.
	breakpoint uint64
	seen       outcome
}

func (a *aarch64) beginBurst(instructions int, _ *glimpse) burst {
	return &followed{aarch64: a, thread: a.tid, length: instructions, code: map[uint64]*[codeRun]byte{}}
}

func (b *followed) advance() (over bool) {
	if b.breakpoint != 0 { // other threads have been read since
		b.use(b.thread)
		if _, err := transfer(unix.PTRACE_GETREGSET, b.thread, unix.NT_PRSTATUS, &b.regs); err != nil || b.regs.Pc != b.breakpoint {
			b.abandon()
			return true
		}
	}
	stop, end := b.walk()
	if end == "" && setBreakpoint(b.thread, stop, true) != nil {
		end = "no breakpoint"
	}
	if end != "" {
		b.end(end)
		return true
	}
	b.breakpoint = stop
	return false
}

// walk notes branches up to one that needs newer registers, and returns where to stop for it.
func (b *followed) walk() (stop uint64, end string) {
	o, start := &b.seen, b.regs.Pc
	// A breakpoint at the start would trap at once, so a loop of one block needs a second stop.
	var second uint64
	var atSecond outcome
	for pc, steps := start, 0; o.instructions < b.length; steps++ {
		if steps == 1 {
			second, atSecond = pc, *o
		}
		in, ok := b.fetch(pc)
		kind, target := in.Branch(pc)
		switch {
		case !ok:
			return 0, "unreadable memory"
		case in.IsSystemCall():
			return 0, "system call"
		case in.IsTrap():
			return 0, "trap"
		case in.IsExclusiveLoad(): // a stop before its store would make that fail, again and again
			return 0, "exclusive load"
		case kind == x86.NotBranch:
			target = pc + arm64.Size
		case kind == x86.Jump, kind == x86.Call:
		case steps == 0:
			target = in.Next(pc, &b.regs.Regs, b.regs.Pstate)
		case pc != start:
			return pc, ""
		case second != start:
			*o = atSecond
			return second, ""
		default:
			return 0, complete // it branches to itself for ever
		}
		if target != pc+arm64.Size || kind.AlwaysTaken() {
			o.branches = append(o.branches, sampler.Branch{From: pc, To: target})
		}
		pc, o.instructions = target, o.instructions+1
	}
	return 0, complete
}

func (b *followed) fetch(address uint64) (arm64.Inst, bool) {
	first := address &^ (codeRun - 1)
	code := b.code[first]
	if code == nil {
		code = new([codeRun]byte)
		if !b.ReadMemory(first, code[:]) {
			return 0, false
		}
		b.code[first] = code
	}
	return arm64.Inst(binary.LittleEndian.Uint32(code[(address-first)&^(arm64.Size-1):])), true
}

func (b *followed) abandon() { b.end("signal") }

func (b *followed) end(reason string) {
	if b.breakpoint != 0 {
		_ = setBreakpoint(b.thread, b.breakpoint, false) // it fails only if the thread has been killed
	}
	b.seen.end = reason
}

func (b *followed) outcome() outcome { return b.seen }
