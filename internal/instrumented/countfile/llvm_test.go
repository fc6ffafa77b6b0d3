package countfile_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/internal/testing/testenv"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/merge"
)

func llvmTool(t *testing.T, name string) string { return testenv.Tool(t, *llvmPrefix+name) }

func TestClang(t *testing.T) {
	for name, c := range map[string]struct{ generate, use string }{
		"IR":                {generate: "-fprofile-generate"},
		"front end":         {generate: "-fprofile-instr-generate -mllvm -enable-value-profiling"},
		"context-sensitive": {generate: "-fprofile-use=first.profdata -fcs-profile-generate"},
		"vtables":           {"-fprofile-generate -mllvm -enable-vtable-value-profiling", "-mllvm -enable-vtable-profile-use"},
		"temporal":          {generate: "-fprofile-generate -mllvm -pgo-temporal-instrumentation -mllvm -pgo-instrument-entry"},
		"coverage":          {generate: "-fprofile-generate -mllvm -pgo-block-coverage"},
		"MC/DC":             {generate: "-fprofile-instr-generate -fcoverage-mapping -fcoverage-mcdc"},
	} {
		t.Run(name, func(t *testing.T) {
			clang, tool := llvmTool(t, "clang++")+" -O2 -fno-rtti", llvmTool(t, "llvm-profdata")+" merge --keep-vtable-symbols"
			inCopyOfProgram(t)
			field, benchmark := []string{"field.profraw"}, []string{"benchmark.profraw"}
			if strings.Contains(c.generate, "first.profdata") {
				run(t, clang, "-fprofile-generate app.cc lib.cc -o app && LLVM_PROFILE_FILE=first.profraw ./app f 500")
				run(t, tool, "first.profraw -o first.profdata")
				field, benchmark = append(field, "first.profdata"), append(benchmark, "first.profdata")
			}
			run(t, clang, c.generate, "app.cc lib.cc -o app")
			run(t, "LLVM_PROFILE_FILE=field.profraw ./app f 1000 && LLVM_PROFILE_FILE=benchmark.profraw ./app b 3300")

			run(t, tool, "--text field.profraw -o text")
			sameRecords(t, "raw against llvm-profdata's text", open(t, "field.profraw").Profile, open(t, "text").Profile)
			run(t, tool, strings.Join(field, " "), "benchmark.profraw -o theirs")
			ours := mergeInto(t, "ours", merge.Options{Raw: true}, append(field, "benchmark.profraw")...)
			sameRecords(t, "our sum against llvm-profdata's", open(t, ours).Profile, open(t, "theirs").Profile)

			// The IR holds the summary, the branch weights and the value profiles as clang understood them.
			compile := func(profile string) string {
				return run(t, clang, c.use, "-Wprofile-instr-missing -mllvm -pgo-warn-missing-function -fprofile-use="+profile,
					"-S -emit-llvm app.cc -o -")
			}
			if compile(ours) != compile("theirs") {
				t.Error("clang makes other code from our sum than from llvm-profdata's")
			}
			options := merge.Options{Raw: true, From: &merge.Input{Path: mergeInto(t, "field", merge.Options{Raw: true}, field...)}}
			options.Take = []string{"field", "*::area"}
			spliced := mergeInto(t, "spliced", options, benchmark...)
			compile(spliced)
			if p := open(t, spliced).Profile; largest(p, "field") == 0 || largest(p, "app.cc") > 500 || largest(p, "benchmark") == 0 {
				t.Error("the splice has not just the field's records of field")
			}
		})
	}
}

func TestStaticFunctionsOfOneNameStayApart(t *testing.T) {
	clang := llvmTool(t, "clang++")
	inCopyOfProgram(t)
	run(t, clang, "-O2 -fprofile-generate=runs app.cc lib.cc -o app")
	run(t, "LLVM_PROFILE_FILE=runs/1.profraw ./app f 400 && LLVM_PROFILE_FILE=runs/2.profraw ./app f 600 && : >runs/killed.profraw")
	run(t, "LLVM_PROFILE_FILE=benchmark.profraw ./app b 1000")
	field := open(t, "runs")
	if got := largest(field.Profile, "app.cc;"); got != 1000 || len(field.Diagnostics) != 1 {
		t.Errorf("the runs add up to %d, with %v", got, field.Diagnostics)
	}
	diff, err := compare.Diff(compare.Side{Runs: []*profile.Profile{field.Flatten()}},
		compare.Side{Runs: []*profile.Profile{open(t, "benchmark.profraw").Flatten()}}, compare.Options{})
	if err != nil || *diff.Distance < 0.75 { // only both() is in common, with under a quarter of the field's counts
		t.Errorf("got %+v, %v", diff, err)
	}
}

func TestRust(t *testing.T) {
	compiler := testenv.Tool(t, *rustc) + " -O -Ccodegen-units=1 app.rs"
	inCopyOfProgram(t)
	out, err := exec.CommandContext(t.Context(), "sh", "-c", compiler+" -Cprofile-generate -o app").CombinedOutput()
	if strings.Contains(string(out), "profiler_builtins") {
		t.Skip("this rustc, like Debian's, has no profiling runtime")
	} else if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	run(t, "LLVM_PROFILE_FILE=field.profraw ./app f 1000 && LLVM_PROFILE_FILE=benchmark.profraw ./app b 1000")
	if p := open(t, "field.profraw").Profile; largest(p, "field") != 1000 || largest(p, "benchmark") != 0 {
		t.Errorf("got %d and %d for 1000 turns of field", largest(p, "field"), largest(p, "benchmark"))
	}
	options := merge.Options{From: &merge.Input{Path: "field.profraw"}, Take: []string{"app::field"}}
	ir := run(t, compiler, "-Cllvm-args=-pgo-warn-missing-function --emit=llvm-ir -o app.ll",
		"-Cprofile-use="+mergeInto(t, "spliced", options, "benchmark.profraw"), "&& cat app.ll")
	if !strings.Contains(ir, `"branch_weights"`) {
		t.Error("rustc took no weights from the splice")
	}
}
