package armvm_test

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/proflens/proflens/internal/testing/fixture"
	"github.com/proflens/proflens/internal/testing/testenv"
)

func (g guest) convert(binary, format string) string {
	g.Helper()
	g.try(0, "proflens convert perf.data --binary "+binary+" --to "+format+" -o profile."+format)
	g.fetch("profile." + format)
	content, err := os.ReadFile(filepath.Join(g.root, "work", "profile."+format))
	g.check(err)
	return string(content)
}

func branches(g guest) {
	g.Logf("%s", g.record("-b --overhead 90 ./subject loops 250000").Software)
	top := g.ask("top perf.data --by branch -n 0")
	// The emulator has time for only a few dozen stops.
	g.near("thrice over once, in branches", top.share("thrice")/top.share("once"), 3, 0.35)

	source := filepath.Join(fixture.Root(), "internal/testing/armvm/testdata/subject.c")
	g.convert("subject", "llvm")
	code := g.onHost("clang", "--target=aarch64-linux-gnu", "-O2", "-g",
		"-fprofile-sample-use=profile.llvm", "-S", "-emit-llvm", "-o-", source)
	if !strings.Contains(code, "branch_weights") {
		g.Error("clang found no use for its profile")
	}
	g.convert("subject", "gcc")
	code = g.onHost("aarch64-linux-gnu-gcc", "-O2", "-g", "-fauto-profile=profile.gcc", "-fdump-ipa-afdo=stdout", "-c", source)
	if !strings.Contains(code, "count:") {
		g.Errorf("GCC found no use for its profile: %.500s", code)
	}
	g.convert("subject", "bolt")
	said := g.onHost("llvm-bolt", "subject", "-data", "profile.bolt", "-o", "bolted", "-funcs=once,thrice,loops")
	if !strings.Contains(said, "3 out of") || strings.Contains(said, "invalid") {
		g.Errorf("BOLT said: %s", said)
	}
}

func branchesOfGo(g guest) {
	g.record("-b --overhead 50 /bin/app")
	g.convert("/bin/app", "go")
	// This is the step of go build -pgo that reads the profile, without its rebuild of the standard library.
	if edges := testenv.Run(g.T, g.root, "go", "tool", "preprofile", "-i",
		"work/profile.go"); !strings.Contains(edges, "main.main\nmain.step\n") {
		g.Errorf("Go found the calls %q", edges)
	}
}

func branchesDoNoHarm(g guest) {
	for arguments, want := range map[string]string{"atomics 200000": "400000\n", "signals 20": "20\n"} {
		r := g.record("-b --overhead 60 ./subject " + arguments)
		g.Logf("%s", r.Software)
		if r.printed != want || r.Events[0].Samples == 0 || want != "20\n" && !strings.Contains(string(r.Software), "exclusive load") {
			g.Errorf("%s: %+v", arguments, r)
		}
	}
}
