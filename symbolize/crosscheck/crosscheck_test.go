package crosscheck

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/proflens/proflens/internal/testing/fixture"
	"github.com/proflens/proflens/internal/testing/symcase"
	"github.com/proflens/proflens/internal/testing/testenv"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/symbolize"
)

// check runs a cross-check of a case, with its hints.
func check(t *testing.T, r symcase.Recording, report string) *Result {
	t.Helper()
	options := Options{Paths: symbolize.Options(r.Options)}
	if report != "" {
		options.Report = testenv.WriteFile(t, r.Dir, "report.txt", report)
	}
	result, err := Run(t.Context(), r.Data, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// ownCases put a decoy just where a fault would look.
var ownCases = map[string]string{
	"far-segment": `sed 's/^#define KEEP .*/#define KEEP __attribute__((noinline, used, section("far")))/' program.c >far.c
		sed -i 's/#line 1000/& "program.c"/' far.c
		compile -no-pie -Wl,--section-start=far=0x406000 far.c -o prog; record ./prog`,
	"stub-after-init": "compile -fPIC -fno-plt -Wl,-z,norelro -DADDRESS_TAKEN stub.c -o prog; record ./prog",
	"split-tail":      "build prog -fuse-ld=lld; split prog; link prog; record ./prog huge-head",
}

func record(t *testing.T, name string) symcase.Recording {
	t.Helper()
	if text, own := ownCases[name]; own {
		return script(t, text)
	}
	return symcase.Named(t, name).Record(t)
}

func (r *Result) dump() string {
	text := fmt.Sprintf("%s: %s", r.Verdict, r.Summary)
	for _, f := range r.Findings {
		text += fmt.Sprintf("\n%s gives %s for %s in %d samples: %s", f.Tool, f.Claimed, f.Actual, f.Samples, f.Cause)
	}
	return text
}

// wantFinding returns the finding that has most of the samples. Those of a
// program's start are few, and differ from run to run.
func wantFinding(t *testing.T, r *Result, tool, actual string, cause fault, disagreement bool) Finding {
	t.Helper()
	for _, f := range r.Findings {
		if f.Tool == tool && f.Actual == actual && f.Cause == cause.cause && f.Disagreement == disagreement && 2*f.Samples > r.Samples {
			if disagreement && r.Verdict != Disagree {
				t.Errorf("a disagreement, but %s", r.dump())
			}
			return f
		}
	}
	t.Fatalf("no finding of %s about %s with the cause %q (disagreement: %v) in\n%s", tool, actual, cause.cause, disagreement, r.dump())
	return Finding{}
}

// wantQuiet allows for a stray sample in a stub, which perf does misname.
func wantQuiet(t *testing.T, r *Result) {
	t.Helper()
	findings := slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool {
		return strings.HasSuffix(f.Actual, "@plt") || !f.Disagreement && 20*f.Samples < r.Samples
	})
	if len(findings) > 0 || r.Verdict == Unverifiable {
		t.Error(r.dump())
	}
}

// The installed perf, as Debian has it, has each of these faults.
func TestCauseIsReproduced(t *testing.T) {
	for _, c := range []struct {
		name, actual string
		cause        fault
		disagreement bool
	}{
		{"symfs-debug-only", "busy", debugOffsets, true},
		{"far-segment", "program.c:1000", oneDelta, true},
		{"bss-over-segment", "busy", dataSymbol, true},
		{"discarded-code", "program.c:1000", discardedCode, true},
		{"stale-debuglink", unknownName, differentFile, true},
		{"replaced-while-recording", "busy", differentFile, true},
		{"id-collision", "busy", differentFile, true},
		{"no-id-overwritten", unknownName, differentFile, true},
		{"moved-over-library", unknownName, replacedCode, true},
		{"hidden-label", "busy", unsizedSymbol, true},
		{"after-unsized", unknownName, unsizedSymbol, true},
		{"stub-after-init", "getpid@plt", stubAfterLabel, true},
		{"plt-gnu-ibt", "getpid@plt", unnamedStub, false},
		{"huge-page", "busy", copiedText, false},
		{"minidebuginfo", "busy", miniDebugInfo, false},
		{"memfd", "busy", fileElsewhere, false},
		{"debug-dir", "busy", debugFileElsewhere, false},
		{"jit", "JS:*compiled app.js:1", jitMapElsewhere, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			f := wantFinding(t, check(t, record(t, c.name), ""), perfName, c.actual, c.cause, c.disagreement)
			if f.AgainstUs || f.Cure == "" {
				t.Errorf("%+v", f)
			}
			for line := range strings.SplitSeq(f.Evidence, "\n") {
				if command, found := strings.CutPrefix(line, "$ "); found && !strings.Contains(command, "ID:") && c.disagreement {
					if output, err := exec.Command("sh", "-c", command).CombinedOutput(); err != nil || len(output) == 0 {
						t.Errorf("%s: %v\n%s", command, err, output)
					}
				}
			}
		})
	}
}

func TestSoundRecordingsRaiseNothing(t *testing.T) {
	for _, name := range []string{"pie", "static", "debuglink", "stripped", "rebuilt-cached",
		"huge-page-tail", "library-reloaded", "nested"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			wantQuiet(t, check(t, symcase.Named(t, name).Record(t), ""))
		})
	}
}

func script(t *testing.T, text string) symcase.Recording {
	t.Helper()
	return symcase.Case{Script: text}.Record(t)
}

func (r *Result) compared(tool, subject string) int {
	for _, c := range r.Checks {
		if c.Tool == tool && c.Subject == subject && c.Compared != nil {
			return *c.Compared
		}
	}
	return 0
}

func TestEveryWitnessIsHeardOnPython(t *testing.T) {
	python := testenv.File(t, "/usr/bin/python3.11d")
	bin := t.TempDir()
	if err := os.Symlink(strings.TrimSpace(testenv.Run(t, fixture.Root(), "go", "tool", "-n", "pprof")),
		filepath.Join(bin, "pprof")); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin+":"+filepath.Dir(testenv.Tool(t, "llvm-symbolizer"))+":"+os.Getenv("PATH"))
	result := check(t, script(t, "record -N "+python+
		` -c 'import json; json.dumps([sorted(map(str, range(999))) for _ in range(200)])'`), "")
	wantQuiet(t, result)
	for _, c := range [][2]string{
		{"perf", "functions"}, {"perf", "perf report against perf script"}, {"perf", "lines"}, {"llvm-symbolizer", "lines"},
		{"addr2line", "lines"}, {"nm", "functions"}, {"pprof", "functions"},
		{ourName, "symbol table against DWARF"}, {ourName, "samples on instruction starts"},
	} {
		if result.compared(c[0], c[1]) < 10 {
			t.Errorf("%s compared %d %s", c[0], result.compared(c[0], c[1]), c[1])
		}
	}
}

func TestPerfsInlinedFramesAreCompared(t *testing.T) {
	result := check(t, script(t, `cat >inline.c <<'END'
static inline __attribute__((always_inline)) void inner(void) { for (volatile int i = 0; i < 60000000; i++) {} }
int main(void) { inner(); }
END
compile inline.c -o prog; record --call-graph dwarf,512 ./prog`), "")
	if wantQuiet(t, result); result.compared(perfName, "inlining") == 0 {
		t.Errorf("checks: %+v", result.Checks)
	}
}

func TestRareSlipsDoNotDecideTheVerdict(t *testing.T) {
	t.Parallel()
	for samples, want := range map[int64]Verdict{10: Disagree, 1000: Agree} {
		s := &site{Location: &profile.Location{}, samples: samples}
		q := &checker{profile: &profile.Profile{}, sites: []*site{s}, heard: true, spotChecked: samples, result: Result{Samples: samples}}
		q.disputes = []dispute{{tool: "addr2line", kind: KindLine, site: s, claimed: "a.c:1", actual: "a.h:1", samples: 3, spotCheck: true}}
		if q.conclude(); q.result.Verdict != want || len(q.result.Findings) != 1 {
			t.Errorf("3 of %d samples: %s", samples, q.result.dump())
		}
	}
}

func TestAStrayNameIsListedButDecidesNothing(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		strays, samples int64
		fault           fault
		listed          bool
		want            Verdict
	}{
		"one in thousands":            {1, 3000, unexplained, false, Agree},
		"one in hundreds":             {1, 500, unsizedSymbol, false, Agree},
		"one in fifty":                {1, 50, unexplained, false, Disagree},
		"many rare ones":              {10, 3000, unexplained, false, Disagree},
		"an address in another file":  {1, 3000, differentFile, false, Disagree},
		"a share that happens to fit": {1, 3000, differentFile, true, Agree},
	} {
		q := &checker{profile: &profile.Profile{}, heard: true, result: Result{Samples: c.samples}}
		for i := range c.strays {
			s := &site{Location: &profile.Location{}, samples: 1}
			q.sites, q.disputes = append(q.sites, s), append(q.disputes, dispute{tool: perfName, kind: KindFunction, site: s,
				claimed: fmt.Sprint("f", i), actual: "g", samples: 1, guess: guess{fault: c.fault}, listed: c.listed})
		}
		if q.conclude(); q.result.Verdict != c.want || len(q.result.Findings) != int(c.strays) {
			t.Errorf("%s: %s", name, q.result.dump())
		}
	}
}

func TestFoldedCodeIsAMildFinding(t *testing.T) {
	result := check(t, symcase.Named(t, "folded").Record(t), "")
	if len(result.Findings) == 0 || !slices.ContainsFunc(result.Findings, func(f Finding) bool {
		return f.Cause == foldedCode.cause && !f.Disagreement && strings.Contains(f.Actual, "busy")
	}) {
		t.Error(result.dump())
	}
}

// fakeTools makes PATH a folder of shell scripts, and links to the real tools named.
func fakeTools(t *testing.T, scripts map[string]string, installed ...string) {
	t.Helper()
	bin := t.TempDir()
	for _, name := range installed {
		if err := os.Symlink(testenv.Tool(t, name), filepath.Join(bin, name)); err != nil {
			t.Fatal(err)
		}
	}
	for name, text := range scripts {
		if err := os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\n"+text+"\n"), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", bin)
}

func TestUnusualTools(t *testing.T) {
	r := symcase.Named(t, "pie").Record(t)
	perf, sed := testenv.Tool(t, "perf"), testenv.Tool(t, "sed")
	renamed := func(tool string) string { return testenv.Tool(t, tool) + ` "$@" | ` + sed + " s/busy/liar/" }
	for name, perf := range map[string]map[string]string{"no perf": nil, "failing perf": {"perf": "echo broken >&2; exit 3"},
		"silent perf": {"perf": "exit 0"}} {
		t.Run(name, func(t *testing.T) {
			fakeTools(t, perf, "llvm-symbolizer", "nm")
			if result := check(t, r, ""); result.Verdict != Unverifiable || result.Unverified != result.Samples {
				t.Error(result.dump())
			}
		})
	}
	t.Run("perf alone is wrong", func(t *testing.T) {
		fakeTools(t, map[string]string{"perf": renamed("perf")}, "nm")
		if f := wantFinding(t, check(t, r, ""), perfName, "busy", unexplained, true); f.AgainstUs {
			t.Error(f.Evidence)
		}
	})
	t.Run("perf report alone is wrong", func(t *testing.T) {
		fakeTools(t, map[string]string{"perf": `case "$*" in *--stdio*) ` + renamed("perf") + `;; *) exec ` + perf + ` "$@";; esac`})
		wantFinding(t, check(t, r, ""), "perf report", "busy", unexplained, true)
	})
	t.Run("all are against us", func(t *testing.T) {
		fakeTools(t, map[string]string{"perf": renamed("perf"), "nm": renamed("nm"), "addr2line": renamed("addr2line")})
		f := wantFinding(t, check(t, r, ""), "nm", "busy", unexplained, true)
		if !f.AgainstUs || !strings.Contains(f.Evidence, "majority") {
			t.Error(f.Evidence)
		}
	})
}

func TestRecordingOnStandardInputOrNamedLikeAnOption(t *testing.T) {
	r := script(t, "build prog; record ./prog; gzip -k perf.data; cp -p perf.data ./--help")
	t.Chdir(r.Dir)
	t.Setenv("HOME", r.Dir)
	stdin, err := os.Open("perf.data")
	if err != nil {
		t.Fatal(err)
	}
	defer stdin.Close()
	for _, path := range []string{"-", "perf.data.gz", "--help"} {
		result, err := Run(t.Context(), path, Options{Stdin: stdin})
		if err != nil {
			t.Fatal(err)
		}
		wantQuiet(t, result)
	}
}
