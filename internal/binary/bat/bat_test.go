package bat_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/proflens/proflens/internal/binary/bat"
)

func note(contents []byte) []byte {
	return slices.Concat([]byte{5, 0, 0, 0, byte(len(contents)), 0, 0, 0, 1, 0, 0, 0}, []byte("BOLT\x00\x00\x00\x00"), contents)
}

var (
	hash = make([]byte, 8)
	// At 0x40, the entry with a branch at +4, and at +6 the block from 0x20. At 0x60, the cold block from 6.
	contents = slices.Concat([]byte{1, 0x40}, hash, []byte{3, 0, 3, 2, 0b10, 0}, hash, []byte{0, 4, 2, 0x37}, hash, []byte{2},
		[]byte{1, 0x1a, 0, 6, 1, 1, 0, 0}, hash, []byte{1})
)

func TestOffsetsLeadBackToTheOriginal(t *testing.T) {
	fragments, err := bat.Read(note(contents))
	if err != nil {
		t.Fatal(err)
	}
	hot, cold := fragments[0x40], fragments[0x60]
	got := []uint64{hot.Source(4), hot.Source(5), hot.Source(9), hot.Target(9),
		cold.Target(1), cold.Address, hot.Blocks[hot.BlockAt(7)].Index}
	if want := []uint64{4, 4, 0x20, 0x23, 7, 0x40, 1}; !slices.Equal(got, want) {
		t.Errorf("got %#x, want %#x", got, want)
	}
	for _, other := range [][]byte{contents[:len(contents)-1], append(slices.Clone(contents), 0)} {
		if _, err := bat.Read(note(other)); !errors.Is(err, bat.ErrLayout) {
			t.Errorf("%d bytes in place of %d: %v", len(other), len(contents), err)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(note(contents))
	f.Fuzz(func(t *testing.T, section []byte) {
		fragments, _ := bat.Read(section)
		for _, fragment := range fragments {
			if at := fragment.BlockAt(fragment.Source(5)); at >= 0 && fragment.Blocks[at].Offset > fragment.Source(5) {
				t.Fatalf("block %+v does not hold offset %d", fragment.Blocks[at], fragment.Source(5))
			}
		}
	})
}
