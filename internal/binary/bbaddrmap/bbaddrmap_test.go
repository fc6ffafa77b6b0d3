package bbaddrmap_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/proflens/proflens/internal/binary/bbaddrmap"
)

var (
	address = []byte{0x40, 0, 0, 0, 0, 0, 0, 0}
	hash    = make([]byte, 8)
	// Each holds block 0 at 0x40 with 5 bytes, and block 1 at 0x48 with 7.
	sections = map[string][]byte{
		"version 1":  slices.Concat([]byte{1, 0}, address, []byte{2, 0, 5, 0, 3, 7, 0}),
		"version 2":  slices.Concat([]byte{2, 0}, address, []byte{2, 0, 0, 5, 0, 1, 3, 7, 0}),
		"counts":     slices.Concat([]byte{2, 7}, address, []byte{2, 0, 0, 5, 0, 1, 3, 7, 0}, []byte{9, 9, 1, 1, 9, 9, 0}),
		"two ranges": slices.Concat([]byte{2, 8, 2}, address, []byte{1, 0, 0, 5, 0}, address, []byte{1, 1, 8, 7, 0}),
		"version 5":  slices.Concat([]byte{5, 0x60, 0}, address, []byte{2, 0, 0, 0, 5, 0}, hash, []byte{1, 3, 1, 5, 2, 0}, hash),
	}
)

func TestEachVersionGivesTheSameBlocks(t *testing.T) {
	want := bbaddrmap.Function{{ID: 0, Address: 0x40, Size: 5}, {ID: 1, Address: 0x48, Size: 7}}
	for name, section := range sections {
		got, err := bbaddrmap.Read(slices.Concat(section, section))
		if err != nil || len(got) != 2 || !slices.Equal(got[1], want) {
			t.Errorf("%s: %v, %v", name, got, err)
		}
	}
	if _, err := bbaddrmap.Read([]byte{6, 0, 0}); err == nil || !strings.Contains(err.Error(), "newer") {
		t.Errorf("version 6: %v", err)
	}
}

func FuzzRead(f *testing.F) {
	for _, section := range sections {
		f.Add(section)
	}
	f.Fuzz(func(t *testing.T, section []byte) {
		functions, _ := bbaddrmap.Read(section)
		if blocks := slices.Concat(functions...); len(blocks) > len(section) {
			t.Fatalf("%d blocks in %d bytes", len(blocks), len(section))
		}
	})
}
