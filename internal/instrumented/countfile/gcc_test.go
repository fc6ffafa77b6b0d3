package countfile_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/proflens/proflens/internal/instrumented"
	"github.com/proflens/proflens/internal/testing/testenv"
	"github.com/proflens/proflens/profile/merge"
)

var (
	dumpedArcs = regexp.MustCompile(`FUNCTION ident=(\d+).*\n.*COUNTERS arcs.*\n((?:\S+ +\d+: .*\n)+)`)
	dumpedLead = regexp.MustCompile(`(?m)^\S+ +\d+: `)
)

func sameAsDump(t *testing.T, dir string) {
	t.Helper()
	p := open(t, dir)
	for object := range p.Objects {
		got, want := map[string]string{}, map[string]string{}
		for _, f := range p.Functions {
			if f.Object == object {
				got[fmt.Sprint(f.ID)] = fmt.Sprint(f.Counts)
			}
		}
		dump := testenv.Run(t, dir, *gccPrefix+"gcov-dump", "-l", object)
		for _, match := range dumpedArcs.FindAllStringSubmatch(dump, -1) {
			want[match[1]] = fmt.Sprint(strings.Fields(dumpedLead.ReplaceAllString(match[2], "")))
		}
		summary := fmt.Sprintf("runs=%d, sum_max=%d", p.Objects[object].Runs, p.Objects[object].SumMax)
		if len(got) == 0 || !maps.Equal(got, want) || !strings.Contains(dump, summary) {
			t.Errorf("got %v and %s, and gcov-dump:\n%s", got, summary, dump)
		}
	}
}

func TestGCC(t *testing.T) {
	gcc := testenv.Tool(t, *gccPrefix+"g++") + " -O2"
	inCopyOfProgram(t)
	run(t, gcc, `-fprofile-generate="$PWD/counts" -c app.cc lib.cc &&`, gcc, "-fprofile-generate app.o lib.o -o app && rm *.o")
	run(t, "./app f 1000 && cp -r counts field && ./app b 3300 && mv counts both && ./app b 3300 && mv counts benchmark")
	compile := func(profile string) string {
		profile, _ = filepath.Abs(profile)
		return run(t, gcc, "-Wmissing-profile -fprofile-use="+profile, "-c app.cc lib.cc && cat app.o lib.o")
	}

	sameAsDump(t, "field")
	ours := mergeInto(t, "ours", merge.Options{Raw: true}, "field", "benchmark")
	sameAsDump(t, ours)
	sameRecords(t, "our sum against the program's own", open(t, ours).Profile, open(t, "both").Profile)
	if compile(ours) != compile("both") {
		t.Error("GCC makes other code from our sum than from the program's own")
	}
	compile(mergeInto(t, "blend", merge.Options{}, "field", "benchmark"))

	from := &merge.Input{Path: "field", Binaries: []string{"app"}}
	spliced := mergeInto(t, "spliced", merge.Options{From: from, Take: []string{"field", "app.cc;*"}}, "benchmark")
	if compile(spliced) == compile("benchmark") {
		t.Error("the splice changed nothing")
	}
	if p := open(t, spliced, "app").Profile; largest(p, "field") == 0 || largest(p, "Square") != 0 || largest(p, "lib.cc;") == 0 {
		t.Error("the splice has not just the field's records of field and step")
	}

	named := func(what string, p *instrumented.Profile) {
		if len(p.Unnamed()) > 0 || largest(p, "app.cc;_ZL4stepi") != 1000 || largest(p, "_ZN6Square4areaEi") != 667 {
			t.Errorf("%s leaves %d functions without a name, or gives wrong ones", what, len(p.Unnamed()))
		}
	}
	named("the program", open(t, "field", "app").Profile)
	run(t, gcc, "-fprofile-generate -ftest-coverage -c app.cc lib.cc && rm *.o app")
	named("the notes", open(t, "field").Profile)
}
