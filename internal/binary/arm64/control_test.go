package arm64

import "testing"

func TestNext(t *testing.T) {
	const at, negative, zero, carry = 0x1000, 1 << 31, 1 << 30, 1 << 29
	registers := [31]uint64{1: 1 << 40, 2: 0x2000, 30: 0x0042_0000_0000_3000}
	for name, c := range map[string]struct {
		in          Inst
		state, want uint64
	}{
		"nop": {Nop, 0, at + 4}, "b": {0x17ffffff, 0, at - 4},
		"b.eq": {0x54000040, zero, at + 8}, "b.ne": {0x54000041, zero, at + 4}, "b.hi": {0x54000048, carry | zero, at + 4},
		"b.lt": {0x5400004b, negative, at + 8}, "b.gt": {0x5400004c, 0, at + 8}, "b.nv": {0x5400004f, 0, at + 8},
		"cbz w1": {0x34000041, 0, at + 8}, "cbz x1": {0xb4000041, 0, at + 4}, "cbnz xzr": {0xb500005f, 0, at + 4},
		"tbnz x1, 40": {0xb7400041, 0, at + 8}, "tbz w2, 13": {0x36680042, 0, at + 4},
		"blr x2": {0xd63f0040, 0, 0x2000}, "ret": {0xd65f03c0, 0, 0x3000}, "retab": {0xd65f0fff, 0, 0x3000},
	} {
		if got := c.in.Next(at, &registers, c.state); got != c.want {
			t.Errorf("%s leads to %#x, want %#x", name, got, c.want)
		}
	}
}

func TestIsExclusiveLoad(t *testing.T) {
	for name, c := range map[string]struct {
		in   Inst
		want bool
	}{
		"ldxr": {0xc85f7c20, true}, "ldaxrb": {0x085ffc20, true}, "ldaxp": {0xc87f8440, true},
		"stxr": {0xc8027c20, false}, "ldar": {0xc8dffc20, false}, "casal": {0xc8e0fc41, false}, "caspal": {0x4860fc82, false},
	} {
		if c.in.IsExclusiveLoad() != c.want {
			t.Errorf("%s: want %t", name, c.want)
		}
	}
}
