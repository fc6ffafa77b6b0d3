package armvm_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/proflens/proflens/internal/testing/armvm"
)

func (g guest) hostFile(name string) string {
	g.Helper()
	content, err := os.ReadFile(filepath.Join(g.root, "work", name))
	g.check(err)
	return string(content)
}

// number returns what the last group of a pattern matches.
func (g guest) number(text, pattern string) float64 {
	g.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if match == nil {
		g.Fatalf("no %s in:\n%s", pattern, text)
	}
	number, err := strconv.ParseFloat(match[len(match)-1], 64)
	g.check(err)
	return number
}

// expectLoops checks what a consumer has made of its profile: how often each function is entered, and its loop is run.
func (g guest) expectLoops(counts func(function string) (entries, passes float64)) {
	g.Helper()
	onceEntries, oncePasses := counts("once")
	thriceEntries, thricePasses := counts("thrice")
	g.near("thrice over once, in passes", thricePasses/oncePasses, 3, 0.1)
	g.near("once's passes a call", oncePasses/onceEntries, 3, 0.15)
	g.near("thrice's passes a call", thricePasses/thriceEntries, 9, 0.15)
}

func branches(g guest) {
	g.Logf("%s", g.record("-b --overhead 90 ./dynamic loops 600000").Software)
	top := g.top("--by branch")
	g.near("thrice over once, in branches", top.share("thrice")/top.share("once"), 3, 0.08)
	for format, consume := range map[string]func(guest){"llvm": clangReads, "gcc": gccReads, "bolt": boltReads} {
		g.run(format, func(g guest) {
			g.analyze("convert --binary dynamic --to " + format + " -o profile")
			consume(g)
		})
	}
}

func clangReads(g guest) {
	code := g.onHost("clang", "--target=aarch64-linux-gnu", "-O1", "-gline-tables-only", "-fprofile-sample-use=profile",
		"-S", "-emit-llvm", "-o-", source("subject.c"))
	g.expectLoops(func(function string) (entries, passes float64) {
		node := g.number(code, `(?s)define [^\n]*@`+function+`\(.*?br i1 [^\n]*!prof !(\d+)`)
		weights := `\n!` + strconv.Itoa(int(node)) + ` = !\{!"branch_weights", i32 `
		exits := g.number(code, weights+`(\d+)`)
		return exits, exits + g.number(code, weights+`\d+, i32 (\d+)`)
	})
}

func gccReads(g guest) {
	dump := g.onHost("aarch64-linux-gnu-gcc", "-O2", "-g", "-fno-ipa-icf", "-fauto-profile=profile", "-fdump-ipa-afdo=stdout",
		"-S", source("subject.c"))
	g.expectLoops(func(function string) (entries, passes float64) {
		body := `(?s)\nvoid ` + function + ` \(.*?`
		return g.number(dump, body+`<bb 2> \[count: (\d+)`), g.number(dump, body+`\[count: (\d+)\]:[^\[]*__asm__`)
	})
}

func boltReads(g guest) {
	said := g.onHost("llvm-bolt", "dynamic", "-data=profile", "-o", "bolted", "-reorder-blocks=ext-tsp", "-reorder-functions=cdsort",
		"-print-cfg", "-print-only=once,thrice")
	if strings.Contains(said, "invalid") || strings.Contains(said, "stale") {
		g.Errorf("BOLT said: %s", said)
	}
	g.expectLoops(func(function string) (entries, passes float64) {
		body := `(?s)Binary Function "` + function + `.*?`
		// The loop starts the function, so BOLT takes each pass for an execution of it.
		passes = g.number(said, body+`Exec Count +: (\d+)`)
		return passes - g.number(said, body+`Successors: [^\n]*?count: (\d+)`), passes
	})
	if printed := g.onHost("qemu-aarch64", "-L", g.root, "bolted", "atomics", "50"); printed != "100\n" {
		g.Errorf("the bolted program printed %q", printed)
	}
}

func branchesOfGo(g guest) {
	g.record("-b --overhead 90 /bin/app")
	g.analyze("convert --binary ../bin/app --to go -o profile.pgo")
	// Only this package gets the profile, where go build -pgo would rebuild the standard library.
	inlines := func(flags string) bool {
		return strings.Contains(armvm.Go(g.T, "build", "-o", os.DevNull, "-gcflags=-m "+flags, source("app")), "inlining call to step")
	}
	if inlines("") || !inlines("-pgoprofile="+filepath.Join(g.root, "work", "profile.pgo")) {
		g.Error("step must be inlined with the profile, and only then")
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
