package soft

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// A remote reads the memory of a stopped thread.
type remote struct {
	tid int
	// viaProc is set where process_vm_readv is forbidden. It is the second
	// choice because it also reads the registers of mapped devices.
	viaProc bool
	file    *os.File
	stack   [4096]byte
}

func (r *remote) use(tid int) {
	r.close()
	r.tid = tid
}

func (r *remote) close() {
	if r.file != nil {
		r.file.Close()
		r.file = nil
	}
}

func (r *remote) ReadMemory(address uint64, buffer []byte) bool {
	if !r.viaProc {
		local := []unix.Iovec{{Base: &buffer[0]}}
		local[0].SetLen(len(buffer))
		n, err := unix.ProcessVMReadv(r.tid, local, []unix.RemoteIovec{{Base: uintptr(address), Len: len(buffer)}}, 0)
		if !errors.Is(err, unix.EPERM) && !errors.Is(err, unix.ENOSYS) && !errors.Is(err, unix.EACCES) {
			return n == len(buffer)
		}
	}
	if r.file == nil {
		file, err := os.Open(fmt.Sprintf("/proc/%d/mem", r.tid))
		if err != nil {
			return false
		}
		r.file, r.viaProc = file, true
	}
	_, err := r.file.ReadAt(buffer, int64(address))
	return err == nil
}

// appendCallers follows frame pointers, as the kernel does for perf.
func (r *remote) appendCallers(callers []uint64, regs *registers) []uint64 {
	const maxDepth, pageSize = 126, uint64(len(r.stack))
	loaded := ^uint64(0)
	word := func(address uint64) uint64 {
		if page := address &^ (pageSize - 1); page != loaded {
			loaded = page
			if !r.ReadMemory(page, r.stack[:]) {
				clear(r.stack[:])
			}
		}
		return binary.LittleEndian.Uint64(r.stack[address%pageSize:])
	}
	for frame, floor := regs.frame, regs.stack; frame >= floor && frame%8 == 0 && len(callers) < maxDepth; {
		next, caller := word(frame), word(frame+8)
		if caller == 0 {
			break
		}
		callers, frame, floor = append(callers, caller), next, frame+16
	}
	return callers
}
