package symname

import "testing"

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
