package module

import (
	"encoding/binary"
	"testing"
)

// jitdump loads "first" at 0x100, and moves it to 0x200.
func jitdump() []byte {
	dump, _ := binary.Append(nil, binary.LittleEndian, []uint64{1<<32 | jitdumpMagic, jitdumpHeader, 0, 0, 0,
		64<<32 | jitCodeLoad, 0, 0, 0x100, 0x100, 2, 7, binary.LittleEndian.Uint64([]byte("first\x00\x90\xc3")),
		64<<32 | jitCodeMove, 0, 0, 0x200, 0x100, 0x200, 2, 7})
	return dump
}

func TestJITDump(t *testing.T) {
	whole := jitdump()
	for size, want := range map[int]string{len(whole): "first", len(whole) - 1: ""} {
		entries, end := parseJITDump(whole[:size])
		loaded, _ := lookupJIT(entries, 0x101)
		moved, _ := lookupJIT(entries, 0x201)
		if loaded.Name != "first" || moved.Name != want || (end == size) != (want != "") {
			t.Errorf("%d bytes: got %q and %q, up to %d", size, loaded.Name, moved.Name, end)
		}
	}
}

func FuzzJITDump(f *testing.F) {
	f.Add(jitdump())
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, end := parseJITDump(data); end > len(data) {
			t.Errorf("read %d of %d bytes", end, len(data))
		}
	})
}
