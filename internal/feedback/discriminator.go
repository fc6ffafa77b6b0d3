package feedback

import (
	"github.com/proflens/proflens/profile"
)

// LineOffset is a frame's line as compilers look it up.
func LineOffset(frame *profile.Frame) uint32 { return uint32(frame.Line-frame.StartLine) & 0xffff }

// SplitDiscriminator decodes the first two numbers that LLVM packs into a
// discriminator: the block within the line, and the duplication factor.
func SplitDiscriminator(packed uint32) (base uint32, copies uint64) {
	base, packed = cutNumber(packed)
	factor, _ := cutNumber(packed)
	return base, uint64(max(factor, 1))
}

// cutNumber takes a number from the low bits. Zero is one set bit; another is a
// clear bit, five bits of value, and a flag for seven more.
func cutNumber(packed uint32) (number, rest uint32) {
	switch {
	case packed&1 != 0:
		return 0, packed >> 1
	case packed&0x40 == 0:
		return packed >> 1 & 0x1f, packed >> 7
	}
	return packed>>1&0x1f | packed>>2&0xfe0, packed >> 14
}
