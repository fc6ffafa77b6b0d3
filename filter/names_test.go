package filter

import "testing"

func TestGlobsLeavePointersAlone(t *testing.T) {
	for _, c := range []struct{ pattern, match, other string }{
		{"hot*", "_Z6hotterl", "shot"},
		{"hot(long,long)", "_Z3hotll", "_Z3hotl"},
		{"hot(*)", "_Z3hotll", "_Z6hotterl"},
		{"hot(long*", "_Z3hotll", "_Z3hoti"},
		{"f(char*)", "_Z1fPc", "_Z1fPcPi"},
		{"main.(*T).*", "main.(*T).run", "main.(*BigT).run"},
		{"std::vector<*>::at", "std::vector<int, A>::at", "std::array<int>::at"},
		{"operator*(A, A)", "operator*(A, A)", "operator+(A, A)"},
		{"stage[1-3]", "stage2", "stage4"},
		{"*.F[int]", "main.F[int]", "main.F[uint]"},
		{"*::operator[]", "A::operator[]", "A::operator()"},
		{`JS:\*f*`, "JS:*f a.js", "JS:~f a.js"},
	} {
		if set := newNameSet([]string{c.pattern}); !set.hold(c.match) || set.hold(c.other) {
			t.Errorf("%s must match %s and not %s", c.pattern, c.match, c.other)
		}
	}
}
