package machine

import (
	"debug/elf"
	"path/filepath"
	"testing"

	"github.com/proflens/proflens/internal/binary/x86"
	"github.com/proflens/proflens/internal/testing/testenv"
)

func TestDecodesWhatTheAssemblerWrote(t *testing.T) {
	type line struct {
		text string
		want Instruction
	}
	for _, arch := range []struct {
		triple string
		lines  []line
	}{
		{"aarch64", []line{
			{"b first", Instruction{Branch: x86.Jump, Target: 0x1000}},
			{"bl first", Instruction{Branch: x86.Call, Target: 0x1000}},
			{"b.ne first", Instruction{Branch: x86.Conditional, Target: 0x1000}},
			{"cbnz x3, first", Instruction{Branch: x86.Conditional, Target: 0x1000}},
			{"tbz x3, #40, .+64", Instruction{Branch: x86.Conditional, Target: 0x1050}},
			{"br x4", Instruction{Branch: x86.IndirectJump}},
			{"blr x4", Instruction{Branch: x86.IndirectCall}},
			{"blraa x4, x5", Instruction{Branch: x86.IndirectCall}},
			{"ret", Instruction{Branch: x86.Return}},
			{"retaa", Instruction{Branch: x86.Return}},
			{"nop", Instruction{Padding: true}},
			{"svc #0", Instruction{}},
			{"mov x29, sp", Instruction{SetsFrame: true}},
			{"sub x29, sp, #8", Instruction{SetsFrame: true}},
			{"stp x29, x30, [sp, #-16]!", Instruction{}},
			{"ldp x29, x30, [sp], #16", Instruction{LeavesFrame: true}},
			{"ldur x29, [sp, #-8]", Instruction{LeavesFrame: true}},
		}},
		{"x86_64", []line{
			{"mov %rsp, %rbp", Instruction{SetsFrame: true}},
			{"jne first", Instruction{Branch: x86.Conditional, Target: 0x1000}},
			{"pop %rbp", Instruction{LeavesFrame: true}},
			{"pop %r13", Instruction{}},
		}},
	} {
		t.Run(arch.triple, func(t *testing.T) {
			dir, source := t.TempDir(), "first:\n"
			for _, line := range arch.lines {
				source += line.text + "\n"
			}
			testenv.WriteFile(t, dir, "a.s", source)
			testenv.Run(t, dir, "llvm-mc", "-triple="+arch.triple, "-mattr=+pauth", "-filetype=obj", "a.s", "-o", "a.o")
			file, err := elf.Open(filepath.Join(dir, "a.o"))
			if err != nil {
				t.Fatal(err)
			}
			defer file.Close()
			code, _ := file.Section(".text").Data()
			decode, err := For(file.Machine)
			if err != nil {
				t.Fatal(err)
			}
			decoded := decode(code, 0x1000)
			if len(decoded) != len(arch.lines) {
				t.Fatalf("%d instructions, want %d", len(decoded), len(arch.lines))
			}
			for i, got := range decoded {
				got.Address, got.Size = 0, 0
				if got != arch.lines[i].want {
					t.Errorf("%s: got %+v, want %+v", arch.lines[i].text, got, arch.lines[i].want)
				}
			}
		})
	}
}
