package convert_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/proflens/proflens"
	"github.com/proflens/proflens/internal/command/convert"
	"github.com/proflens/proflens/internal/record"
	"github.com/proflens/proflens/internal/testing/symcase"
	"github.com/proflens/proflens/internal/testing/testenv"
	"github.com/proflens/proflens/symbolize"
)

func TestLLVMProfileIsThatOfLLVMProfgen(t *testing.T) {
	for name, flags := range map[string][]string{
		"default":        nil,
		"lld, fixed":     {"-fuse-ld=lld", "-no-pie", "-g", "-gsplit-dwarf"},
		"flow-sensitive": {"-mllvm", "-enable-fs-discriminator"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			testenv.Tool(t, "perf")
			b.clang("program", flags...)
			recording := b.recordBranches("program")
			result := b.convert(convert.LLVM, "program", recording)
			report := b.runBoth("llvm-profgen", "--binary=program", "--perfdata="+recording,
				"--format=text", "--show-density", "--output=theirs")
			if theirs := b.read(b.path("theirs")); string(result.Profile) != theirs {
				t.Errorf("ours:\n%s\nllvm-profgen's:\n%s", result.Profile, theirs)
			}
			b.contains(report, fmt.Sprintf("density >= %.1f ", *result.Density))
			b.contains(string(result.Profile), ": mix:", " twice:")

			b.convert(convert.LLVMBinary, "program", recording)
			if text := b.run("llvm-profdata", "merge", "--sample", "--text", "llvm-binary", "-o", "-"); text != string(result.Profile) {
				t.Errorf("the binary form holds:\n%s", text)
			}
			b.convert(convert.Ranges, "program", recording)
			b.runBoth("llvm-profgen", "--binary=program", "--unsymbolized-profile=ranges", "--format=text", "--output=from-ranges")
			if text := b.read(b.path("from-ranges")); text != string(result.Profile) {
				t.Errorf("from our ranges llvm-profgen makes:\n%s", text)
			}
			remarks := b.runBoth("clang", append(flags, "-O2", "-g", "-fdebug-info-for-profiling",
				"-fprofile-sample-use=llvm-binary", "-Rpass-analysis=sample-profile", "-c", "program.c")...)
			b.contains(remarks, fmt.Sprintf("program.c:%d:", b.lineOf("// indirect")), "samples from profile")
		})
	}
}

func TestRecordingsAddUpWhateverTheirLoadAddresses(t *testing.T) {
	b := newBench(t)
	b.clang("program")
	first, second := b.recordBranches("program"), b.recordBranches("program", "other")
	head := func(recordings ...string) int {
		found := regexp.MustCompile(`(?m)^turn:\d+:(\d+)$`).FindSubmatch(b.convert(convert.LLVM, "program", recordings...).Profile)
		count, _ := strconv.Atoi(string(found[1]))
		return count
	}
	if one, other, both := head(first), head(second), head(first, second); one == 0 || other == 0 || one+other != both {
		t.Errorf("turn was entered %d and %d times, and in both %d", one, other, both)
	}
}

func TestSplittingOffTheDebugFileChangesNothing(t *testing.T) {
	b := newBench(t)
	b.clang("program", "-fuse-ld=lld")
	recording := b.recordBranches("program")
	want := b.convert(convert.LLVM, "program", recording).Profile
	b.run("objcopy", "--only-keep-debug", "program", "program.debug")
	b.run("objcopy", "--strip-all", "--add-gnu-debuglink=program.debug", "program")
	b.run("cp", "program", "renamed")
	for _, binary := range []string{"program", "program.debug", "renamed"} {
		if got := b.convert(convert.LLVM, binary, recording).Profile; !bytes.Equal(got, want) {
			t.Errorf("with %s:\n%s\nwant:\n%s", binary, got, want)
		}
	}
	b.check(os.Remove(b.path("program.debug")))
	b.refuses(convert.LLVM, "program", recording, "line tables", "--debug-dir")
	b.convert(convert.Ranges, "program", recording)
}

func TestUnfitBinariesAreRefusedWithTheCure(t *testing.T) {
	for name, c := range map[string]struct {
		flags, rebuild, wants []string
	}{
		"rebuilt": {rebuild: []string{"-O1"}, wants: []string{"build ID", "--binary"}},
		"rebuilt, no ID": {
			flags: []string{"-Wl,--build-id=none"}, rebuild: []string{"-O1", "-Wl,--build-id=none"}, wants: []string{"--binary"},
		},
		"no lines":       {flags: []string{"-g0"}, wants: []string{"no line tables", "-g"}},
		"no first lines": {flags: []string{"-fno-debug-info-for-profiling"}, wants: []string{"-fdebug-info-for-profiling"}},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			b.clang("program", c.flags...)
			recording := b.recordBranches("program")
			if c.rebuild != nil {
				b.clang("program", c.rebuild...)
			}
			b.refuses(convert.LLVM, "program", recording, c.wants...)
		})
	}
}

func TestPlainSamplesGiveACruderProfileAndSaySo(t *testing.T) {
	b := newBench(t)
	b.clang("program", "-Wl,--emit-relocs")
	recording := b.record(record.Options{Frequency: 5000}, "program")
	result := b.convert(convert.LLVM, "program", recording)
	b.contains(strings.Join(result.Diagnostics.Messages(), "\n"), "cruder")
	b.contains(string(result.Profile), "total:", ": mix:")
	remarks := b.runBoth("clang", "-O2", "-g", "-fprofile-sample-use=llvm", "-Rpass-analysis=sample-profile", "-c", "program.c")
	b.contains(remarks, "samples from profile")

	b.convert(convert.BOLT, "program", recording)
	b.contains(b.runBoth("llvm-bolt", "program", "-data=bolt", "-o", "bolted"), "have non-empty execution profile")
	b.refuses(convert.Go, "program", recording, "not a Go program")
	if _, err := b.try(convert.LLVM, "program", recording, b.recordBranches("program", "other")); err == nil {
		t.Error("samples were added to branches")
	}
}

func TestCodeOnHugePagesIsStillTheBinarys(t *testing.T) {
	for _, name := range []string{"huge-page", "huge-page-attach"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := symcase.Named(t, name)
			r := c.Record(t)
			reader := proflens.Reader{Symbolizer: symbolize.New(symbolize.Options(r.Options))}
			defer reader.Symbolizer.Close()
			prog := filepath.Join(r.Dir, "prog")
			result, err := convert.Run(convert.Options{Recordings: []string{r.Data}, Binary: prog, To: convert.LLVM, Reader: reader})
			if err != nil {
				t.Fatal(err)
			}
			if !strings.HasPrefix(string(result.Profile), c.Truth+":") {
				t.Errorf("the hottest function is not %s:\n%s", c.Truth, result.Profile)
			}
		})
	}
}

// No such machine is at hand, so the stacks are written as perf script would print them.
func TestARM64ProfileIsThatOfLLVMProfgen(t *testing.T) {
	b := newBench(t)
	testenv.WriteFile(t, b.dir, "program.c", "volatile int sink;\nstatic int mix(int x) {\n  return x * x + sink;\n}\n"+
		"void _start(void) {\n  for (int i = 0; i < sink; i++)\n    sink = mix(i);\n}\n")
	b.clang("program", "--target=aarch64-linux-gnu", "-nostdlib", "-static", "-fuse-ld=lld")
	var from, to uint64
	listing := b.run("llvm-objdump", "-d", "--no-show-raw-insn", "program")
	for _, branch := range regexp.MustCompile(`([0-9a-f]+):\s+b\.\w+\s+0x([0-9a-f]+)`).FindAllStringSubmatch(listing, -1) {
		from, _ = strconv.ParseUint(branch[1], 16, 64)
		to, _ = strconv.ParseUint(branch[2], 16, 64)
	}
	stack := strings.Repeat(fmt.Sprintf(" %#x/%#x/P/-/-/0 ", from, to), 16)
	testenv.WriteFile(t, b.dir, "script", strings.Repeat(fmt.Sprintf("%16x%s\n", to, stack), 20))
	result := b.convert(convert.LLVM, "program", "script")
	b.runBoth("llvm-profgen", "--binary=program", "--perfscript=script", "--format=text", "--output=theirs")
	if theirs := b.read(b.path("theirs")); string(result.Profile) != theirs || !strings.Contains(theirs, "mix:") {
		t.Errorf("ours:\n%s\nllvm-profgen's:\n%s", result.Profile, theirs)
	}
}
