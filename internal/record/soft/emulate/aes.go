package emulate

import "math/bits"

// addAES adds aesenc and aesenclast, with which Go and Rust hash the keys of maps.
func (t *table) addAES() {
	box := substitutionBox()
	// substituted is a byte of the state after ShiftRows and SubBytes.
	substituted := func(s *sources, i, rowsDown int) byte {
		row := (i + rowsDown) % 4
		return box[s.a[i&^15+(i&12+5*row)%16]]
	}
	t.add(all|p66|0x38dc, rearrange(1, true, func(s *sources, i int) uint64 {
		a, b := substituted(s, i, 0), substituted(s, i, 1)
		return uint64(double(a^b) ^ b ^ substituted(s, i, 2) ^ substituted(s, i, 3) ^ s.b[i])
	}))
	t.add(all|p66|0x38dd, rearrange(1, true, func(s *sources, i int) uint64 { return uint64(substituted(s, i, 0) ^ s.b[i]) }))
}

// double multiplies by 2 in AES's field.
func double(x byte) byte { return x<<1 ^ x>>7*0x1b }

func substitutionBox() *[256]byte {
	var powers [255]byte // of 3, which generates the field
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = powers[i-1] ^ double(powers[i-1])
	}
	box := &[256]byte{0x63}
	for i, power := range powers {
		inverse := powers[(255-i)%255]
		box[power] = 0x63
		for turn := range 5 {
			box[power] ^= bits.RotateLeft8(inverse, turn)
		}
	}
	return box
}
