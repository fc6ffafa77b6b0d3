package compile_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/proflens/proflens/internal/command/compile"
	"github.com/proflens/proflens/internal/testing/testenv"
)

func TestValuesStayText(t *testing.T) {
	const value = `a b'c"d$HOME;` + "`e`\\ {x} *"
	for _, command := range []string{
		`printf %s {x}`, `printf %s "{x}"`, `printf %s '{x}'`, `printf %s "$(printf %s {x})"`, `(printf %s "$(printf %s '{x}')")`,
		`x=; printf %s ${x}{x}`, "# it's a comment\nprintf %s {x}", `: \' "it's"; printf %s {x}`,
	} {
		got, err := exec.Command("sh", "-c", compile.Fill(command, map[string]string{"x": value})).Output()
		if err != nil || string(got) != value {
			t.Errorf("%s printed %q, %v", command, got, err)
		}
	}
}

func TestCheck(t *testing.T) {
	for command, want := range map[string]string{"cc {out}": "{profile}", "cc {profile} ${out}": "{out}", "cc '{profile} {out}": "shell"} {
		if err := compile.Check(command, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", command, err, want)
		}
	}
	if err := compile.Check("cc -fauto-profile={profile} -o {out} && true", 0); err != nil {
		t.Error(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Error(err)
	}
	return string(content)
}

func TestBuildsAreKeptByContents(t *testing.T) {
	t.Chdir(t.TempDir())
	b := compile.Builder{Command: "echo >>count; mkdir {out} && cat {profile} main.c >{out}/app; echo {layout} >>{out}/app", Dir: "a b"}
	build := func(profile string, layout int, want string, builds int) {
		t.Helper()
		out, err := b.Build(t.Context(), profile, layout)
		if err != nil || read(t, filepath.Join(out, "app")) != want || len(read(t, "count")) != builds {
			t.Errorf("%s: got %s, %v after %d builds, want %q after %d", profile, out, err, len(read(t, "count")), want, builds)
		}
	}
	for name, content := range map[string]string{"one": "1", "same": "1", "two": "2", "main.c": "c"} {
		testenv.WriteFile(t, ".", name, content)
	}
	var both sync.WaitGroup
	both.Go(func() { build("one", 1, "1c1\n", 1) })
	both.Go(func() { build("same", 1, "1c1\n", 1) })
	both.Wait()
	build("one", 2, "1c2\n", 2)
	build("two", 1, "2c1\n", 3)
	testenv.WriteFile(t, ".", "main.c", "d")
	build("two", 1, "2d1\n", 4)
}

func TestAnUnfinishedBuildIsNotKept(t *testing.T) {
	t.Chdir(t.TempDir())
	testenv.WriteFile(t, ".", "p", "whole")
	b := compile.Builder{Command: "echo half >{out}; echo no luck; . ./step; cp {profile} {out}", Dir: "builds"}
	testenv.WriteFile(t, ".", "step", "exit 3")
	_, err := b.Build(t.Context(), "p", 0)
	failure, ok := errors.AsType[*compile.Failure](err)
	if !ok || !strings.Contains(err.Error(), failure.Log) || !strings.Contains(err.Error(), "status 3") {
		t.Fatalf("got %v", err)
	}
	testenv.WriteFile(t, ".", "step", "sleep 600")
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := b.Build(ctx, "p", 0); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("got %v", err)
	}
	testenv.WriteFile(t, ".", "step", "")
	if out, err := b.Build(t.Context(), "p", 0); err != nil || read(t, out) != "whole" || read(t, failure.Log) != "no luck\n" {
		t.Errorf("got %s, %v", out, err)
	}
	if _, err := (compile.Builder{Command: ": {profile} {out}", Dir: "builds"}).Build(t.Context(), "p", 0); err == nil {
		t.Error("a command that made nothing passed")
	}
}
