package bisect

import (
	"path/filepath"
	"testing"

	"github.com/proflens/proflens/internal/command/bench"
	"github.com/proflens/proflens/internal/testing/testenv"
	"github.com/proflens/proflens/internal/warn"
)

const counted = `volatile unsigned sink;
#define WORK(name, by) __attribute__((noinline)) static void name(int n) { for (int i = 0; i < n; i++) sink = sink / by; }
WORK(first, 3) WORK(second, 5) WORK(third, 7) WORK(fourth, 9)
int main(int argc, char **argv) { first(1000 * argc); second(9000 / argc); third(5000 * (argc - 1)); fourth(700 * argc); }
`

// trained leaves two directories of counters. In the bad one, third never enters its loop.
func trained(t *testing.T, compiler string) Options {
	t.Helper()
	t.Chdir(t.TempDir())
	testenv.WriteFile(t, ".", "app.c", counted)
	testenv.Run(t, ".", "sh", "-ec", `"$0" -O2 -fprofile-generate="$PWD/counts" -c app.c; "$0" -fprofile-generate app.o -o app
		./app; mv counts bad; ./app more; mv counts good`, testenv.Tool(t, compiler))
	return Options{Good: "good", Bad: "bad", Dir: "out", Binaries: []string{"app"}}
}

func TestCountersAreBisected(t *testing.T) {
	for compiler, c := range map[string]struct{ isGood, repaired string }{
		"clang": {"grep -q text.hot.third app.o", "repaired.profdata"},
		"gcc":   {"! grep -q text.unlikely.third app.o", "repaired"},
	} {
		t.Run(compiler, func(t *testing.T) {
			o := trained(t, compiler)
			o.Decider = testenv.Tool(t, compiler) + " -O2 -Werror -fprofile-use={profile} -ffunction-sections -c app.c || exit 127; " +
				c.isGood
			r := mustRun(t.Context(), t, o)
			if culpritsOf(r) != "third" || r.Repaired == nil || r.Repaired.Path != filepath.Join("out", c.repaired) {
				t.Errorf("got %q, %s and %+v", culpritsOf(r), r.Status, r.Repaired)
			}
		})
	}
}

func TestAProfileThatGCCDoesNotFindIsPointedOut(t *testing.T) {
	o := trained(t, "gcc")
	o.Compile, o.Workloads = "gcc -O2 -fprofile-use={profile} app.c -o {out}", []bench.Workload{{Name: "a", Command: "{}"}}
	if r := mustRun(t.Context(), t, o); !warn.CompilerComplains.In(r.Diagnostics) {
		t.Errorf("got %s with %v", r.Status, r.Diagnostics)
	}
}
