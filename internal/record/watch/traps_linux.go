package watch

import (
	"fmt"
	"os"
	"runtime"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/internal/perf/perfevent"
	"github.com/proflens/proflens/internal/perf/proc"
)

type mapping = perfevent.Mmap

// A breakpoint is the instruction that traps, and how far past it the thread then stands.
type breakpoint struct {
	code []byte
	past uint64
}

var breakpoints = map[string]breakpoint{"amd64": {[]byte{0xcc}, 1}, "arm64": {[]byte{0, 0, 0x20, 0xd4}, 0}}

// traps are breakpoints that each spring once. They are in the processes' memory, never in the files.
type traps struct {
	breakpoint
	// replaced has the code under each breakpoint, by path and offset.
	replaced map[string]map[uint64][]byte
	planted  map[string]bool
	reached  map[string][]uint64
	missed   bool
}

func newTraps(entries map[string][]uint64) (*traps, error) {
	t := &traps{breakpoints[runtime.GOARCH], map[string]map[uint64][]byte{}, map[string]bool{}, map[string][]uint64{}, false}
	if t.code == nil && len(entries) > 0 {
		return nil, fmt.Errorf("functions cannot be watched on %s", runtime.GOARCH)
	}
	for path, offsets := range entries {
		if err := t.readCode(path, offsets); err != nil {
			return nil, err
		}
	}
	return t, nil
}

func (t *traps) readCode(path string, offsets []uint64) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	t.replaced[path] = map[uint64][]byte{}
	for _, offset := range offsets {
		code := make([]byte, len(t.code))
		if _, err := file.ReadAt(code, int64(offset)); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		t.replaced[path][offset] = code
	}
	return nil
}

func (t *traps) plant(tid int, m mapping) {
	t.planted[m.Path] = true
	for offset := range t.replaced[m.Path] {
		if offset-m.Offset < m.Length {
			_, err := unix.PtracePokeText(tid, uintptr(m.Start+offset-m.Offset), t.code)
			t.missed = t.missed || err != nil
		}
	}
}

// check notices a file that was mapped while nobody looked.
func (t *traps) check(_ int, m mapping) {
	t.missed = t.missed || len(t.replaced[m.Path]) > 0 && !t.planted[m.Path]
}

// spring undoes the breakpoint that stopped a thread, and reports whether there was one.
func (t *traps) spring(tid int) bool {
	var registers unix.PtraceRegs
	if len(t.replaced) == 0 || unix.PtraceGetRegs(tid, &registers) != nil {
		return false
	}
	address := registers.PC() - t.past
	for m := range proc.Mappings(strconv.Itoa(tid), unix.PROT_EXEC) {
		offset := address - m.Start + m.Offset
		code := t.replaced[m.Path][offset]
		if address-m.Start >= m.Length || code == nil {
			continue
		}
		t.reached[m.Path] = append(t.reached[m.Path], offset)
		registers.SetPC(address)
		_, _ = unix.PtracePokeText(tid, uintptr(address), code)
		_ = unix.PtraceSetRegs(tid, &registers)
		return true
	}
	return false
}
