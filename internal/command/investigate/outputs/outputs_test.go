package outputs

import (
	"regexp"
	"strings"
	"testing"

	"github.com/proflens/proflens/internal/command/investigate/judge"
)

func TestCompare(t *testing.T) {
	long := strings.Repeat("line\n", 3*mostLines)
	for name, c := range map[string]struct {
		base, build []string
		want        judge.Output
	}{
		"the same":               {[]string{"42\n", "42\n"}, []string{"42\n", "42\n"}, judge.SameOutput},
		"nothing":                {[]string{"", ""}, []string{"", ""}, judge.Silent},
		"another answer":         {[]string{"42\n", "42\n"}, []string{"41\n", "41\n"}, judge.Differs},
		"no answer":              {[]string{"42", "42"}, []string{"", ""}, judge.Differs},
		"one run of each":        {[]string{"42\n"}, []string{"41\n"}, judge.NotCompared},
		"another order":          {[]string{"a\nb\n", "a\nb\n"}, []string{"b\na\n", "b\na\n"}, judge.Differs},
		"threads in any order":   {[]string{"a\nb\n", "b\na\n"}, []string{"b\na\n", "b\na\n"}, judge.Varies},
		"a timestamp":            {[]string{"at 1\n42\n", "at 4\n42\n"}, []string{"at 2\n42\n", "at 3\n42\n"}, judge.Varies},
		"a coarse timestamp":     {[]string{"at 1\n42\n", "at 3\n42\n"}, []string{"at 2\n42\n", "at 2\n42\n"}, judge.Varies},
		"a timestamp and a lie":  {[]string{"at 1\n42\n", "at 4\n42\n"}, []string{"at 2\n41\n", "at 3\n41\n"}, judge.Differs},
		"a timestamp, cut short": {[]string{"at 1\n42\n", "at 4\n42\n"}, []string{"at 2\n", "at 3\n"}, judge.Differs},
		"its own speed": {[]string{"42 in 0.3 s, 9 MB/s\ntime: 3\n"},
			[]string{"42 in 0.1 s, 27 MB/s\ntime: 1\n"}, judge.SameOutput},
		"a lie beside its speed": {[]string{"42 in 3ms", "42 in 4ms"}, []string{"41 in 3ms", "41 in 1ms"}, judge.Differs},
		"its own name and score": {[]string{"/x/base: Score 7\n"}, []string{"/x/build: Score 9\n"}, judge.SameOutput},
		"the end of a long one":  {[]string{long + "42", long + "42"}, []string{long + "41", long + "41"}, judge.Differs},
		"the end of a wide one":  {[]string{long[:9] + strings.Repeat("x", 9000) + "2", "x"}, []string{"x", "x"}, judge.Varies},
	} {
		tally := func(own string, runs []string) *Tally {
			tally := &Tally{}
			for _, run := range runs {
				if err := tally.Add(strings.NewReader(run),
					Masks{[]string{own}, []*regexp.Regexp{regexp.MustCompile(`Score \d+`)}}); err != nil {
					t.Fatal(err)
				}
			}
			return tally
		}
		base, build := tally("/x/base", c.base), tally("/x/build", c.build)
		if got, reverse := Compare(base, build), Compare(build, base); got.Output != c.want || reverse.Output != c.want {
			t.Errorf("%s: got %+v and %+v, want %s", name, got, reverse, c.want)
		}
	}
}
