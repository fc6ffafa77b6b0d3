package bisect

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/proflens/proflens/internal/cause"
	"github.com/proflens/proflens/internal/command/bench"
	"github.com/proflens/proflens/internal/stream/folderlock"
	"github.com/proflens/proflens/internal/testing/testenv"
)

// planted writes two profiles of 40 functions, on different scales, in a new
// working directory. In the bad one, each culprit has a line 99, f30 is
// missing, and extra is added.
func planted(t *testing.T, culprits ...int) Options {
	t.Helper()
	t.Chdir(t.TempDir())
	var good, bad strings.Builder
	for i := range 40 {
		count := 100000 / (i + 1)
		fmt.Fprintf(&good, "f%d:%d:1\n 1: %[2]d\n", i, count)
		if i != 30 {
			fmt.Fprintf(&bad, "f%d:%d:1\n 2: %[2]d\n", i, 7*count)
		}
		if slices.Contains(culprits, i) {
			fmt.Fprintf(&bad, " 99: 1 mark%d:1\n", i)
		}
	}
	testenv.WriteFile(t, ".", "good one.prof", good.String())
	testenv.WriteFile(t, ".", "bad.prof", bad.String()+"extra:5:1\n 1: 5\n")
	return Options{Good: "good one.prof", Bad: "bad.prof", Dir: "it's here"}
}

func mustRun(ctx context.Context, t *testing.T, o Options) *Result {
	t.Helper()
	result, err := Run(ctx, o)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func culpritsOf(r *Result) string {
	var all []string
	for _, c := range r.Culprits {
		all = append(all, strings.Join(c.Functions, "+"))
	}
	return strings.Join(all, " ")
}

func lines(path string) int {
	content, _ := os.ReadFile(path)
	return strings.Count(string(content), "\n")
}

func TestDecider(t *testing.T) {
	for want, script := range map[string]string{
		"f7":    `! grep -q mark7: "$1" && rm "$1"`,
		"f2+f7": `! { grep -q mark7: "$1" && grep -q mark2: "$1"; }`,
		"f30":   `grep -q ^f30: "$1"`,
		"extra": `! grep -q ^extra: "$1"`,
		"f2":    `grep -q mark7: "$1" && ! grep -q ^extra: "$1" && exit 125; ! grep -q mark2: "$1"`,
	} {
		o := planted(t, 2, 7)
		testenv.WriteFile(t, ".", "judge.sh", script)
		o.Decider = "sh judge.sh"
		r := mustRun(t.Context(), t, o)
		if culpritsOf(r) != want || r.Status != Found || r.Trials != len(r.History) || lines(o.Good) == 0 {
			t.Fatalf("got %q and %s, want %q", culpritsOf(r), r.Status, want)
		}
		testenv.Run(t, ".", "sh", "judge.sh", r.Repaired.Path)
	}
}

func TestResumingRepeatsNoTrial(t *testing.T) {
	o := planted(t, 21)
	o.Decider = `echo >>asked; [ $(wc -l <asked) = 5 ] && { echo unplugged; exit 127; }; ! grep -q mark "{profile}"`
	if _, err := Run(t.Context(), o); err == nil || !strings.Contains(err.Error(), "unplugged") {
		t.Fatalf("got %v", err)
	}
	for range 2 {
		if r := mustRun(t.Context(), t, o); culpritsOf(r) != "f21" || lines("asked") != r.Trials+1 {
			t.Errorf("got %q in %d trials, and %d questions", culpritsOf(r), r.Trials, lines("asked"))
		}
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	o.Decider += " # another judge"
	if r := mustRun(ended, t, o); r.Status != Interrupted || r.Trials > 0 {
		t.Errorf("got %+v", r)
	}
}

func TestRefusals(t *testing.T) {
	workload := []bench.Workload{{Name: "a", Command: "{} a"}}
	for want, change := range map[string]func(*Options){
		"either":         func(*Options) {},
		"go only with":   func(o *Options) { o.Decider, o.Workloads = "true", workload },
		"not swapped":    func(o *Options) { o.Decider = "false" },
		"status 3":       func(o *Options) { o.Decider = "exit 3 # {x}\n" },
		"skips the good": func(o *Options) { o.Decider = ": {profile}; exit 125" },
		"{layout}":       func(o *Options) { o.Compile, o.Workloads, o.Layouts = "cp {profile} {out}", workload, 3 },
		"write {}": func(o *Options) {
			o.Compile, o.Workloads = "cp {profile} {out}", []bench.Workload{{Name: "a", Command: "a"}}
		},
		"does not build": func(o *Options) { o.Compile, o.Workloads = "false {profile} {out}", workload },
		"another run": func(o *Options) {
			release, _ := folderlock.Acquire(o.Dir)
			t.Cleanup(release)
			o.Decider = "true"
		},
	} {
		o := planted(t)
		change(&o)
		if _, err := Run(t.Context(), o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheCallerThatStoppedInliningIsTheFirstSuspect(t *testing.T) {
	got := Suspects(&cause.Table{Rows: []cause.Row{
		{Symbol: "mix", Loss: 0.3, Significant: true, Hosts: []string{"pack", "scan", "_Z5loweri"},
			Decisions: []cause.Decision{{Kind: cause.NotInlined, Callee: "mix", Function: "lower(int)"}}},
		{Symbol: "noise", Loss: 0.1}, {Symbol: "faster", Loss: -0.1, Significant: true},
	}})
	if want := []string{"_Z5loweri", "mix", "pack"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
