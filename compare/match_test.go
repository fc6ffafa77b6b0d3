package compare

import (
	"testing"

	"github.com/proflens/proflens/internal/feedback"
	"github.com/proflens/proflens/profile"
)

func TestRowsMatchAcrossBuilds(t *testing.T) {
	namesake := func(p *profile.Profile) *profile.Profile {
		p.Locations[0].Symbol.Namesake = true
		return p
	}
	folded := build("f", 10)
	folded.Locations[0].Symbol.Aliases = []string{"g"}
	hashed := build(feedback.HashName("f"), 6, feedback.HashName("g"), 4)
	hashed.Feedback = &profile.Feedback{HashedNames: true}
	inGo := func(p *profile.Profile) *profile.Profile {
		for _, l := range p.Locations {
			l.Frames[0].File = "main.go"
		}
		return p
	}
	for name, c := range map[string]struct {
		base, test *profile.Profile
		by         Grouping
		want       float64
	}{
		"suffixes": {build("f!a", 6, "g!a", 4),
			build("f.llvm.12!b", 5, "f.llvm.12.cold!b", 1, "g.isra.0!b", 2, "g.part.0.constprop.1!b", 2), "", 0},
		"a local cold part":  {build("f", 6), build("f", 5, "f.cold@x.c", 1), "", 0},
		"Go's own names":     {inGo(build("main.cold", 8, "main.warm", 2)), inGo(build("main.cold", 2, "main.warm", 8)), "", 0.6},
		"Go as text":         {build("main.cold", 8, "main.split", 2), build("main.cold", 2, "main.split", 8), "", 0.6},
		"Go called main":     {build("main.cold", 8, "main", 1, "runtime.x", 1), build("main.warm", 8, "main", 1, "runtime.x", 1), "", 0.8},
		"C's main":           {build("main", 8), build("main.cold", 8), "", 0},
		"no library":         {build("f!old.solver", 8, "f!libz.so", 2), build("f!new.solver", 7, "f!libz.so.1", 3), ByDSO, 0.1},
		"Rust hashes":        {build("_ZN1a1f17h0123456789abcdefE", 1), build("_ZN1a1f17hfedcba9876543210E", 1), "", 0},
		"two statics":        {build("h@a.c", 8, "h@b.c", 2), build("h@a.c", 2, "h@b.c", 8), "", 0.6},
		"one of two statics": {namesake(build("h@a.c", 1)), namesake(build("h@b.c", 1)), "", 1},
		"a renamed source":   {build("h@old.c", 1), build("h@new.c", 1), "", 0},
		"unique names":       {build("h.__uniq.1", 8, "h.__uniq.2", 2), build("h.__uniq.1", 2, "h.__uniq.2", 8), ByInline, 0.6},
		"other build folder": {build("h@/x/a/u.c", 8, "h@/x/b/u.c", 2), build("h@/y/a/u.c", 7, "h@/y/b/u.c", 3), ByInline, 0.1},
		"two files":          {build("f!a", 8, "f!libz.so.1", 2), build("f!b", 5, "f!libz.so.2", 5), "", 0.3},
		"files":              {build("f!a", 8, "g!libc-2.31.so", 2), build("f!b", 7, "g!libc.so.6", 3), ByDSO, 0.1},
		"folded code":        {folded, build("f", 3, "g", 7), "", 0},
		"perf's spelling":    {build("_ZN1A3runEi", 6, "_ZN1A3runEd", 2, "main", 2), build("A::run", 8, "main", 2), "", 0},
		"hashed names":       {hashed, build("f.llvm.3", 5, "g", 5), "", 0.1},
		"inlining":           {build("f", 3, "g", 7), build("f", 3, "g<f", 7), "", 0.7},
		"seen through":       {build("f", 3, "g", 7), build("f", 3, "g<f", 7), ByInline, 0},
	} {
		near(t, name, *mustDiff(t, side(c.base), side(c.test), Options{By: c.by}).Distance, c.want, 1e-12)
	}
}
