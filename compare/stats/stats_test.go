package stats

import (
	"errors"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func near(t *testing.T, name string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) <= 1e-4*math.Abs(want)) {
		t.Errorf("%s = %g, want %g", name, got, want)
	}
}

func TestQuantilesMatchPublishedTables(t *testing.T) {
	for df, want := range map[float64]float64{1: 12.7062, 2: 4.30265, 10: 2.22814, 100: 1.98397, 1e12: 1.95996} {
		near(t, "quantile", TQuantile(0.975, df), want)
		near(t, "lower quantile", TQuantile(0.025, df), -want)
		near(t, "p", TProbability(want, df), 0.05)
	}
}

// The values are Student's sleep data, with the results that R gives.
func TestSleepData(t *testing.T) {
	a := []float64{0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0, 2}
	b := []float64{1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4}
	welch, _ := Welch(Summarize(a), Summarize(b))
	near(t, "Welch's df", welch.DF, 17.776)
	near(t, "Welch's p", welch.P, 0.07939)
	near(t, "Welch's upper bound", welch.Interval(0.95)[1], 3.3654832)
	student, _ := Student(Summarize(a), Summarize(b))
	near(t, "Student's p", student.P, 0.07919)
	paired, _ := Paired(a, b)
	near(t, "paired t", paired.T, 4.0621)
	near(t, "paired lower bound", paired.Interval(0.95)[0], 0.7001142)
}

func TestMannWhitneyIsExactAndKeepsItsInput(t *testing.T) {
	base := []float64{5, 4, 3, 2, 1}
	p, _ := MannWhitney(base, []float64{6, 7, 8, 9, 10})
	near(t, "p", p, 2.0/252)
	if base[0] != 5 {
		t.Error("the input was sorted")
	}
}

func TestUntestableSamplesSayWhy(t *testing.T) {
	constant := Summarize([]float64{0.1, 0.1, 0.1})
	if _, err := Welch(constant, Summarize([]float64{0.3, 0.3})); !errors.Is(err, ErrNoVariance) {
		t.Errorf("constants: %v", err)
	}
	if _, err := Paired([]float64{0.1, 0.2, 0.7}, []float64{0.2, 0.3, 0.8}); !errors.Is(err, ErrNoVariance) {
		t.Errorf("a constant shift: %v", err)
	}
	if _, err := Student(constant, Summarize([]float64{1})); !errors.Is(err, ErrTooFew) {
		t.Errorf("one value: %v", err)
	}
	if _, err := RatioOfMeans(constant, Summarize([]float64{-1, -2})); !errors.Is(err, ErrNotPositive) {
		t.Errorf("negative values: %v", err)
	}
}

func TestAdjustments(t *testing.T) {
	ps := []float64{0.04, 0.01, 0.03, 0.5}
	for i, want := range []float64{0.09, 0.04, 0.09, 0.5} {
		near(t, "Holm", Holm(ps)[i], want)
	}
	for i, want := range []float64{0.16 / 3, 0.04, 0.16 / 3, 0.5} {
		near(t, "Benjamini-Hochberg", BenjaminiHochberg(ps)[i], want)
	}
}

func TestOutliers(t *testing.T) {
	if got := Outliers([]float64{10, 11, 9, 30, 10, 12}); !slices.Equal(got, []int{3}) {
		t.Errorf("got %v", got)
	}
	if got := Outliers([]float64{2, 2, 2, 2, 2}); got != nil {
		t.Errorf("constants: got %v", got)
	}
}

func TestSwappingSidesInvertsTheRatio(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Float64Range(1, 1e6), 6, 6)
		a, b := values.Draw(t, "a"), values.Draw(t, "b")
		forward, _ := PairedRatio(a, b)
		backward, _ := PairedRatio(b, a)
		if product := forward.Interval(0.95)[0] * backward.Interval(0.95)[1]; math.Abs(product-1) > 1e-9 {
			t.Fatalf("the bounds multiply to %g", product)
		}
	})
}
