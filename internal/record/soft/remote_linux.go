package soft

import (
	"encoding/binary"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/internal/binary/arm64"
)

var pageSize = uint64(os.Getpagesize())

// A remote reads the memory of a stopped thread, but only pages that are in place.
// Any other read could wait for ever, on a userfaultfd or a FUSE server that itself
// waits for the tracer, or it could touch a device's registers.
type remote struct {
	tid int
	// memory is /proc/TID/mem. Unlike process_vm_readv, it fails rather than waits if a userfaultfd's page has just gone.
	memory, pagemap *os.File
	// entries are those of the pagemap that have been read at this stop, by their first page.
	entries map[uint64]uint16
	stack   [4096]byte
}

// use turns to a thread that has just stopped.
func (r *remote) use(tid int) {
	if tid != r.tid {
		r.close()
	}
	r.tid = tid
	clear(r.entries)
}

// close must follow an exec, since the files stay with the old program's memory.
func (r *remote) close() {
	r.memory.Close()
	r.pagemap.Close()
	r.memory, r.pagemap = nil, nil
}

func (r *remote) ReadMemory(address uint64, buffer []byte) bool {
	if r.memory == nil {
		r.close()
		r.memory, _ = os.Open(fmt.Sprintf("/proc/%d/mem", r.tid))
		r.pagemap, _ = os.Open(fmt.Sprintf("/proc/%d/pagemap", r.tid))
		r.entries = map[uint64]uint16{}
	}
	for page := address / pageSize; page <= (address+uint64(len(buffer))-1)/pageSize; page++ {
		if !r.isPresent(page) {
			return false
		}
	}
	return readAt(r.memory, buffer, address)
}

func (r *remote) isPresent(page uint64) bool {
	const run, presentBit = 16, 63
	if r.pagemap == nil {
		return true // a sandbox's own kernel may have none
	}
	first := page &^ (run - 1)
	present, known := r.entries[first]
	var entries [8 * run]byte
	if !known {
		readAt(r.pagemap, entries[:], 8*first) // it falls short at the top of the address space, where a stack may lie
		for i := range run {
			present |= uint16(binary.LittleEndian.Uint64(entries[8*i:])>>presentBit) << i
		}
		r.entries[first] = present
	}
	return present>>(page-first)&1 != 0
}

func readAt(file *os.File, buffer []byte, offset uint64) bool {
	n, _ := unix.Pread(int(file.Fd()), buffer, int64(offset))
	return n == len(buffer)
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
		next, caller := word(frame), word(frame+8)&arm64.AddressBits // without a signature
		if caller == 0 {
			break
		}
		callers, frame, floor = append(callers, caller), next, frame+16
	}
	return callers
}
