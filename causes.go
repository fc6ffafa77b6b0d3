package proflens

import (
	"cmp"
	"fmt"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/internal/cause"
	"github.com/proflens/proflens/profile"
)

// The table of causes; docs/causes.md explains it.
type (
	// Causes divides a gap between two builds among their functions.
	Causes = cause.Table
	// A Cause is one function with the time that it lost.
	Cause = cause.Row
	// A Decision is something that the two builds' compilers did differently.
	Decision = cause.Decision
)

// Causes says which functions lost time from base to test, how hot each
// [Source.CompiledWith] made them, and what the compiler did differently. sides
// are what [Reader.Sides] returned for the two sources. It fails with
// [compare.ErrNoCost] unless they are recordings of one event.
func (r *Reader) Causes(base, test Source, sides []compare.Side, options compare.Options) (*Causes, error) {
	if len(sides) != 2 {
		return nil, fmt.Errorf("causes are found between two sides, not %d", len(sides))
	}
	symbolizer, release := borrow(r.Symbolizer)
	defer release()
	var builds [2]cause.Build
	for i, source := range [2]Source{base, test} {
		builds[i] = cause.Build{Side: sides[i], Symbolizer: cmp.Or(source.Symbolizer, symbolizer)}
		if source.CompiledWith == "" {
			continue
		}
		p, err := r.read(source.CompiledWith, profile.ReadOptions{})
		if err != nil {
			return nil, err
		}
		if !p.Has(profile.CompilerInput) {
			return nil, fmt.Errorf("%s is %s, which no compiler reads; give the profile that the build was compiled with",
				source.CompiledWith, p.Format)
		}
		builds[i].Profile = p
	}
	return cause.Explain(builds[0], builds[1], cause.Options{Filter: options.Filter, NoDemangle: options.NoDemangle})
}
