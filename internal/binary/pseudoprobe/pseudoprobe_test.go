package pseudoprobe_test

import (
	"encoding/binary"
	"fmt"
	"slices"
	"testing"

	"github.com/proflens/proflens/internal/binary/pseudoprobe"
	"github.com/proflens/proflens/internal/binary/symname"
)

func word(n uint64) []byte { return binary.LittleEndian.AppendUint64(nil, n) }

func guid(name string) []byte { return word(symname.GUID(name)) }

var (
	// The cold part of f: a sentinel, a call at +9 with a discriminator, and a copy of g at probe 4 whose entry is at +2.
	split = slices.Concat(guid("f"), []byte{2, 1, 0, 0x20}, guid("f.cold"), []byte{3, 0xc2, 9, 5, 4},
		guid("g"), []byte{1, 0, 1, 0x80, 0x79})
	// As LLVM 15 and BOLT write them: one address, from which the next function's go on.
	absolute = slices.Concat(guid("f"), []byte{1, 0, 1, 0}, word(0x1000), guid("g"), []byte{1, 0, 1, 0x80, 0x20})
)

func TestProbesAreFoundBySymbolOrByAddress(t *testing.T) {
	for _, c := range []struct {
		section []byte
		symbol  string
		want    []string
	}{
		{split, "f.cold", []string{"0x1029 3.5 call=true site=0", "0x1022 1.0 call=false site=4"}},
		{split, "f", nil},
		{absolute, "g", []string{"0x1020 1.0 call=false site=0"}},
	} {
		table, err := pseudoprobe.Read(c.section)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, p := range slices.Concat(table.Of(c.symbol, 0x1020, 0x10)...) {
			got = append(got, fmt.Sprintf("%#x %d.%d call=%t site=%d", p.Address, p.Index, p.Discriminator, p.Call, p.Site))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.symbol, got, c.want)
		}
	}
	if _, err := pseudoprobe.Read(split[:len(split)-1]); err == nil {
		t.Error("a section that is cut short was read")
	}
}

func FuzzRead(f *testing.F) {
	f.Add(split)
	f.Add(absolute)
	f.Add(slices.Concat(guid("f"), word(7), []byte{1, 'f'}))
	f.Fuzz(func(t *testing.T, section []byte) {
		_, _ = pseudoprobe.ReadDescriptors(section)
		if table, err := pseudoprobe.Read(section); err == nil {
			if probes := slices.Concat(table.Of("f.cold", 0x1000, 0x100)...); len(probes) > len(section) {
				t.Fatalf("%d probes in %d bytes", len(probes), len(section))
			}
		}
	})
}
