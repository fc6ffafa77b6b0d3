package emulate

import (
	"encoding/hex"
	"slices"
	"strings"
	"testing"

	"github.com/proflens/proflens/internal/record/sampler"
)

// An image is a thread with two pages at imageStart: code, then the stack.
type image [2 * pageSize]byte

const imageStart = 0x10000

func (im *image) ReadMemory(address uint64, buffer []byte) bool {
	return address-imageStart < uint64(len(im)) && copy(buffer, im[address-imageStart:]) == len(buffer)
}

func (*image) ExtendedState() []byte { return nil }

func predict(m *Machine, code []byte) ([]sampler.Branch, End) {
	im := new(image)
	copy(im[:], code)
	m.Run(im, Registers{IP: imageStart, General: [16]uint64{rsp: imageStart + 2*pageSize - 64}}, 100)
	return m.Finish()
}

func assemble(text string) []byte {
	code, _ := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	return code
}

func TestHowBurstsEnd(t *testing.T) {
	const rdtsc, syscall, testAndJump = "0f31 ", " 0f05", " 85c0 7400"
	for name, c := range map[string]struct {
		code     string
		branches int
		end      End
	}{
		"an endless loop":                {"ebfe", 100, Complete},
		"a call and a system call":       {"e802000000 0f05 c3", 2, SystemCall},
		"a branch on the time":           {rdtsc + testAndJump, 0, UnknownBranch},
		"the time through memory":        {rdtsc + "50 31c0 58" + testAndJump, 0, UnknownBranch},
		"the time, cleared":              {rdtsc + "31c0" + testAndJump + syscall, 1, SystemCall},
		"a known byte of an unknown":     {rdtsc + "b000 84c0 7400" + syscall, 1, SystemCall},
		"a load from an unknown place":   {rdtsc + "8b18 eb00" + syscall, 1, SystemCall},
		"a store to an unknown place":    {rdtsc + "8918", 0, UnknownStore},
		"x87 that decides nothing":       {"d9e8 dd1c24 eb00" + syscall, 1, SystemCall},
		"a branch on what x87 stored":    {"d9e8 dd1c24 8b0424" + testAndJump, 0, UnknownBranch},
		"an unknown vector, cleared":     {"660fefc0 660f7ec0" + testAndJump + syscall, 1, SystemCall},
		"a null pointer":                 {"8b00", 0, Unreadable},
		"a store through a null pointer": {"8900", 0, Unreadable},
		"a store to fresh memory":        {"89842400100000 8b842400100000" + testAndJump + syscall, 1, SystemCall},
		"the rest of that page":          {"89842400100000 8b842408100000" + testAndJump, 0, UnknownBranch},
		"a jump to nowhere":              {"ffe0", 1, Unreadable},
		"a division by zero":             {"f7f1", 0, Trap},
		"MMX":                            {"0fefc0", 0, Unsupported},
		"code that overwrites its next":  {"c60501000000 02 eb00 0f05 cc", 0, CodeChanged},
	} {
		if branches, end := predict(New(), assemble(c.code)); len(branches) != c.branches || end != c.end {
			t.Errorf("%s: %d branches, %v; want %d, %v", name, len(branches), end, c.branches, c.end)
		}
	}
}

func TestSlowLoadsShortenABurst(t *testing.T) {
	run := func(stride byte) int {
		im := new(image)
		copy(im[:], append(assemble("8b03 4883eb"), -stride, 0xeb, 0xf8)) // load, and move on
		m := New()
		m.Run(im, Registers{IP: imageStart, General: [16]uint64{rbx: imageStart}}, 600)
		branches, _ := m.Finish()
		return len(branches)
	}
	if sequential, scattered := run(4), run(128); scattered == 0 || sequential < 2*scattered {
		t.Errorf("%d branches among sequential loads, and %d among scattered ones", sequential, scattered)
	}
}

func TestEffort(t *testing.T) {
	for name, c := range map[string]struct {
		code string
		want Effort
	}{
		"divisions":          {"ffc1 f7f1 f20f5ec0 f20f51c0 d9e8 0f05", Effort{Instructions: 64, Divisions: 3, X87: 1}},
		"neighbouring lines": {"8b442480 8b4424c0 8b4424c8 0f05", Effort{Instructions: 64, Misses: 2}},
		"a pointer": {"48892424 48812c2400020000 488b0424 8b00 8b842400fcffff 0f05",
			Effort{Instructions: 64, Misses: 3, Chained: 1}},
	} {
		m := New()
		predict(m, assemble(c.code))
		if got := m.Effort(); got != c.want {
			t.Errorf("%s: %+v, want %+v", name, got, c.want)
		}
	}
}

func TestChangedCodeCostsOneBurst(t *testing.T) {
	m := New()
	loop := func(nops int) []byte { return append(slices.Repeat([]byte{0x90}, nops), 0xeb, byte(-2-nops)) }
	predict(m, loop(0))
	if branches, end := predict(m, loop(1)); len(branches) != 0 || end != CodeChanged {
		t.Errorf("stale code gave %d branches, %v", len(branches), end)
	}
	for nops := 1; nops < 5; nops++ {
		want := sampler.Branch{From: imageStart + uint64(nops), To: imageStart}
		if branches, end := predict(m, loop(nops)); end != Complete || branches[0] != want {
			t.Errorf("%d nops: %x, %v", nops, branches, end)
		}
	}
}

// A thread may be about to run any bytes at all.
func FuzzRun(f *testing.F) {
	f.Add(assemble("62f17c4810042462f37d483e042400f3a4"))
	f.Fuzz(func(t *testing.T, code []byte) {
		if branches, end := predict(New(), code); end == running || len(branches) > 100 {
			t.Errorf("%d branches, %v", len(branches), end)
		}
	})
}
