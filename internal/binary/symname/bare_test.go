package symname

import (
	"slices"
	"strings"
	"testing"
)

func TestBare(t *testing.T) {
	for name, want := range map[string]string{
		"_ZNK1A3runEi":                       "A::run",
		"A::run(std::function<int()>) const": "A::run",
		"A::operator()":                      "A::operator()",
		"A::operator()(int)":                 "A::operator()",
		"main.(*T).run":                      "main.(*T).run",
	} {
		if got := Bare(name); got != want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestSplitList(t *testing.T) {
	names := []string{
		"hot(long, long)", "std::map<int, A<B, C> >::at", "operator<(A, B)",
		"A::operator,(B)", "operator<< <A, B>(A, B)", "A::operator->()",
		"f<fn(u8) -> u8, u8>", "main.F[int,string]", "g()::{lambda(int, int)#1}::operator()(int, int) const", "hot*", "last(int,",
	}
	if got := SplitList(strings.Join(names, ", ")); !slices.Equal(got, names) {
		t.Errorf("got %q", got)
	}
}
