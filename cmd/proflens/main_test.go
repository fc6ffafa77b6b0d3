package main

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/proflens/proflens/internal/testing/testenv"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"proflens": main})
}

// TestScripts runs testdata/script. A script starts with "need TOOL…" for the
// programs that it runs, and with "shared" if it reads $SHARED.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"need": func(ts *testscript.TestScript, _ bool, tools []string) {
				for _, tool := range tools {
					testenv.Tool(ts.Value(scriptTest{}).(testing.TB), tool)
				}
			},
			"shared": func(ts *testscript.TestScript, _ bool, _ []string) {
				ts.Setenv("SHARED", testenv.Shared(ts.Value(scriptTest{}).(testing.TB)))
			},
		},
		Setup: func(env *testscript.Env) error {
			env.Values[scriptTest{}] = env.T()
			env.Setenv("HOME", env.WorkDir)
			return nil
		},
	})
}

type scriptTest struct{}

type outcome struct {
	status         int
	stdout, stderr string
}

// invoke runs a command in this process.
func invoke(t *testing.T, stdin string, args ...string) outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	status := run(t.Context(), args, strings.NewReader(stdin), &stdout, &stderr)
	return outcome{status, stdout.String(), stderr.String()}
}

// invokeJSON runs a command with --format json, and decodes its result.
func invokeJSON[T any](t *testing.T, wantStatus int, args ...string) T {
	t.Helper()
	got := invoke(t, "", append([]string{args[0], "--format=json"}, args[1:]...)...)
	if got.status != wantStatus {
		t.Fatalf("proflens %q: exit %d, want %d\n%s%s", args, got.status, wantStatus, got.stdout, got.stderr)
	}
	var result T
	if err := json.Unmarshal([]byte(got.stdout), &result); err != nil {
		t.Fatalf("proflens %q: %v in\n%s", args, err, got.stdout)
	}
	return result
}

func TestBadUsageExitsWithTwo(t *testing.T) {
	for _, args := range [][]string{{"no-such-command"}, {"--no-such-flag"}} {
		if got := invoke(t, "", args...); got.status != 2 || !strings.Contains(got.stderr, args[0]) || got.stdout != "" {
			t.Errorf("%q: %+v", args, got)
		}
	}
}
