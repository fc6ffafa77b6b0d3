package dwarf

import (
	"debug/dwarf"
	"debug/elf"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/proflens/proflens/internal/testing/testenv"
	"github.com/proflens/proflens/profile"
)

// lambdaLine holds a whole lambda of main.cc. GCC does not say where that starts, so llvm-symbolizer does not know.
const lambdaLine = 27

// agreeWithLLVM compares p's frames with llvm-symbolizer's for oracle, which has the same code.
func agreeWithLLVM(t *testing.T, p, oracle *program, step uint64) {
	t.Helper()
	d, queries := New(p.source), p.everyByte(step)
	want := oracle.llvmFrames(t, queries)
	inlined, wrong := 0, 0
	for i, got := range lookUp(t, d, queries) {
		if got == nil {
			got = []profile.Frame{{}}
		}
		for j := range got {
			got[j].Unit = ""
		}
		if last := len(got) - 1; last == len(want[i])-1 {
			// TestFunctionsMatchTheStandardLibrary checks these names.
			got[last].Function = want[i][last].Function
			if got[last].File == "" && want[i][last].Line == 0 {
				got[last].File = want[i][last].File // from an STT_FILE symbol
			}
			inlined += last
		}
		for j, frame := range want[i] {
			if frame.StartLine == 0 && frame.Line == lambdaLine && strings.HasSuffix(frame.File, "main.cc") {
				want[i][j].StartLine = lambdaLine
			}
		}
		if !slices.Equal(got, want[i]) {
			wrong++
			if wrong <= 3 {
				t.Errorf("%#x (-llvm +ours):\n%s", queries[i].Address, cmp.Diff(want[i], got))
			}
		}
	}
	if wrong > 0 || inlined == 0 {
		t.Errorf("%d of %d addresses differ; %d inlined frames", wrong, len(queries), inlined)
	}
	if warnings := d.Diagnostics().Messages(); len(warnings) > 0 {
		t.Errorf("warnings: %q", warnings)
	}
}

const (
	both  = " -O2 main.cc checksum.cc -o prog"
	small = " -O2 -nostdlib -static -Wl,-e,start small.c -o prog"
)

func TestFramesMatchLLVM(t *testing.T) {
	for name, script := range map[string]string{
		"gcc 2":                "gcc -gdwarf-2" + small,
		"gcc 3":                "gcc -gdwarf-3" + small,
		"gcc 4":                "g++ -gdwarf-4" + both,
		"gcc 5":                "g++ -gdwarf-5 -fdebug-types-section" + both,
		"gcc 64-bit":           "gcc -gdwarf-5 -gdwarf64" + small,
		"gcc LTO":              "g++ -g -flto" + both,
		"gcc split 4":          "g++ -gdwarf-4 -gsplit-dwarf" + both,
		"gcc split 4, package": "g++ -gdwarf-4 -gsplit-dwarf" + both + "; dwp -e prog; rm *.dwo",
		"gcc split 5":          "g++ -gdwarf-5 -gsplit-dwarf" + both,
		"clang 2":              "clang -gdwarf-2" + small,
		"clang 4":              "clang++ -gdwarf-4 -fdebug-info-for-profiling -fuse-ld=lld" + both,
		"clang 64-bit split":   "clang -gdwarf-5 -gdwarf64 -gsplit-dwarf" + small,
		"clang lines only":     "clang -gline-tables-only -fdebug-compilation-dir=." + small,
		"clang LTO":            "clang++ -g -flto -fuse-ld=lld" + both,
		"clang sections":       "clang -g -fbasic-block-sections=all -fuse-ld=lld" + small,
		"clang address+offset": "clang -g -mllvm -minimize-addr-in-v5=Form" + small,
		"clang split 5": "clang++ -c -O2 -g -gsplit-dwarf main.cc checksum.cc; clang++ *.o -o prog; " +
			"llvm-dwp -e prog -o prog.dwp; rm *.dwo",
		"32-bit":            "clang --target=i386-linux -gdwarf-4 -fuse-ld=lld" + small,
		"big-endian":        "clang --target=aarch64_be-linux -gdwarf-5 -fuse-ld=lld" + small,
		"big-endian 32-bit": "clang --target=powerpc-linux -gdwarf-3 -fuse-ld=lld" + small,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := build(t, script)
			agreeWithLLVM(t, p, p, 1)
		})
	}
}

// llvm-symbolizer cannot read dwz's output, so it is asked about the input.
func TestDWZKeepsTheFrames(t *testing.T) {
	testenv.Tool(t, "dwz")
	for _, flag := range []string{"", "--dwarf-5"} {
		p := build(t, "g++ -g"+both+"; cp prog prog.whole; cp prog twin; dwz "+flag+" -m common.debug prog twin")
		agreeWithLLVM(t, p, open(t, p.path+".whole"), 1)

		p.source.Alt = nil
		d := New(p.source)
		lookUp(t, d, p.everyByte(1))
		wantWarning(t, d, `the dwz file "common.debug" is missing`)
	}
}

func TestGoAndRustMatchLLVM(t *testing.T) {
	for tool, script := range map[string]string{
		"go": `echo 'package main; func main() { println("hello") }' > hello.go; go build -o prog hello.go`,
		"rustc": `echo 'fn main() { println!("{}", std::env::args().map(|a| a.len()).sum::<usize>()); }' > hello.rs
			rustc -g -O hello.rs -o prog`,
	} {
		t.Run(tool, func(t *testing.T) {
			t.Parallel()
			testenv.Tool(t, tool)
			p := build(t, script)
			agreeWithLLVM(t, p, p, 61)
		})
	}
}

func TestFunctionsMatchTheStandardLibrary(t *testing.T) {
	p := build(t, "g++ -g"+both)
	var got []string
	for _, f := range New(p.source).Functions() {
		got = append(got, describeScope(f.Name, 0, f.Ranges))
		for _, call := range f.Inlined() {
			got = append(got, describeScope(call.Name, call.Depth, call.Ranges))
		}
	}
	want := standardScopes(t, p.path)
	slices.Sort(got)
	slices.Sort(want)
	if diff := cmp.Diff(want, got); diff != "" || len(want) < 50 {
		t.Errorf("%d scopes (-debug/dwarf +ours):\n%s", len(want), diff)
	}
}

func describeScope(name string, depth int, ranges []Range) string {
	return fmt.Sprintf("%s at depth %d: %x", name, depth, ranges)
}

func standardScopes(t *testing.T, path string) (scopes []string) {
	f, err := elf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	data, err := f.DWARF()
	if err != nil {
		t.Fatal(err)
	}
	depths := []int{-1} // below 0 outside any function with code
	for r := data.Reader(); ; {
		e, err := r.Next()
		if err != nil {
			t.Fatal(err)
		}
		if e == nil {
			return scopes
		}
		depth := depths[len(depths)-1]
		switch ranges := standardRanges(data, e); {
		case e.Tag == 0:
			depths = depths[:len(depths)-1]
		case e.Tag == dwarf.TagSubprogram && len(ranges) == 0:
			depth = -1
		case e.Tag == dwarf.TagSubprogram:
			depth = 0
			scopes = append(scopes, describeScope(standardName(data, e), depth, ranges))
		case e.Tag == dwarf.TagInlinedSubroutine && depth >= 0:
			depth++
			scopes = append(scopes, describeScope(standardName(data, e), depth, ranges))
		}
		if e.Children {
			depths = append(depths, depth)
		}
	}
}

func standardRanges(data *dwarf.Data, e *dwarf.Entry) (ranges []Range) {
	pairs, _ := data.Ranges(e)
	for _, pair := range pairs {
		if pair[0] != 0 && pair[0] < pair[1] {
			ranges = append(ranges, Range{Start: pair[0], End: pair[1]})
		}
	}
	return ranges
}

func standardName(data *dwarf.Data, e *dwarf.Entry) (name string) {
	for r := data.Reader(); ; e, _ = r.Next() {
		if linkageName, ok := e.Val(dwarf.AttrLinkageName).(string); ok {
			return linkageName
		}
		if name == "" {
			name, _ = e.Val(dwarf.AttrName).(string)
		}
		next, ok := e.Val(dwarf.AttrAbstractOrigin).(dwarf.Offset)
		if !ok {
			next, ok = e.Val(dwarf.AttrSpecification).(dwarf.Offset)
			if !ok {
				return name
			}
		}
		r.Seek(next)
	}
}
