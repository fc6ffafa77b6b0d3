package perfevent

import (
	"bytes"
	"errors"
	"testing"
)

func TestUserStateFollowsTheOtherFields(t *testing.T) {
	for name, c := range map[string]struct {
		fields uint64
		words  []uint64
	}{
		"alone":    {},
		"raw":      {SampleCallchain | SampleRaw, []uint64{1, 0x10, 4}},
		"branches": {SampleRaw | SampleBranchStack, []uint64{4, 1, 0x10, 0x20, 0, 7}},
	} {
		attr := Attr{SampleType: c.fields | SampleRegsUser | SampleStackUser, SampleRegsUser: 0b101, BranchSampleType: BranchCounters}
		format, start := NewFormat(attr, LittleEndian), AppendWords(BeginRecord(nil, TypeSample, MiscUser), c.words...)
		expect := func(wantRegisters, wantStack []byte, words ...uint64) {
			t.Helper()
			var view SampleView
			viewErr := format.ViewSample(AppendWords(start, words...), &view)
			registers, stack, err := format.UserState(&view)
			if err := errors.Join(viewErr, err); err != nil || !bytes.Equal(registers, wantRegisters) || !bytes.Equal(stack, wantStack) {
				t.Errorf("%s: got %x, %x, %v", name, registers, stack, err)
			}
		}
		expect(AppendWords(nil, 11, 12), AppendWords(nil, 21), 2, 11, 12, 16, 21, 22, 8)
		expect(nil, nil, 0, 0)
	}
}
