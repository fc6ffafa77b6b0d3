package main

import (
	"strings"
	"testing"

	"github.com/proflens/proflens/internal/testing/testenv"
)

// module writes the public packages a and user, and internal/b.
func module(t *testing.T, a, b string) string {
	dir := t.TempDir()
	testenv.WriteFile(t, dir, "go.mod", "module m\ngo 1.26")
	testenv.WriteFile(t, dir, "a/a.go", "package a\n"+a)
	testenv.WriteFile(t, dir, "internal/b/b.go", "package b\n"+b)
	testenv.WriteFile(t, dir, "user/user.go", `package user; import "m/a"; func Use(a.T) {}`)
	return dir
}

func TestOnlyRealBreaksAreReported(t *testing.T) {
	const (
		whole = "type T struct{ X int }; func (T) M() {}; type K int; const One K = 1"
		front = `import "m/internal/b"; type T = b.T; type K = b.K; const One = b.One`
	)
	without := func(old, replacement string) string { return strings.Replace(whole, old, replacement, 1) }
	released := module(t, whole, "func Private() {}")
	for name, c := range map[string]struct{ a, b, want string }{
		"added":              {a: whole + "; func F() {}"},
		"lost field":         {a: without("X int", ""), want: "T.X: removed"},
		"moved":              {a: front, b: whole},
		"moved, lost field":  {a: front, b: without("X int", ""), want: "T.X: removed"},
		"moved, lost method": {a: front, b: without("M()", "N()"), want: "T.M: removed"},
		"moved, new value":   {a: front, b: without("= 1", "= 2"), want: "One: value changed"},
	} {
		breaks, err := incompatible(released, module(t, c.a, c.b))
		if got := strings.Join(breaks, "\n"); err != nil || !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}
