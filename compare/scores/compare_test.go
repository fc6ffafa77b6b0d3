package scores

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/proflens/proflens/internal/testing/testenv"
)

func compareTexts(t *testing.T, options Options, texts ...string) *Result {
	t.Helper()
	data, err := readTexts(ReadOptions{}, texts...)
	if err != nil {
		t.Fatal(err)
	}
	result, err := Compare(data, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func shared(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(testenv.Shared(t, path))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func near(got, want float64) bool { return math.Abs(got-want) <= 1e-4*math.Abs(want) }

func TestSpeedometerMatchesSciPy(t *testing.T) {
	for test, p := range map[Test]float64{Welch: 1.0033e-06, Student: 1.5334e-08, MannWhitney: 0.0079365} {
		c := compareTexts(t, Options{Test: test}, shared(t, "scores/speedometer.csv")).Comparisons[0]
		if !near(*c.P, p) || !near(*c.Base.SD, 90.70) || math.Abs(*c.Speedup-0.057) > 5e-4 || c.Verdict != Improved {
			t.Errorf("%s: p %g, SD %g, speedup %g, %s", test, *c.P, *c.Base.SD, *c.Speedup, c.Verdict)
		}
	}
}

func TestMannWhitneyAgreesWithBenchstat(t *testing.T) {
	const dir = "corpus/scores/gobench-crc"
	var got, want []string
	for _, metric := range []string{"ns/op", "MB/s"} {
		for _, c := range compareTexts(t, Options{Test: MannWhitney, Metrics: []string{metric}}, shared(t, dir+"-old.txt"),
			shared(t, dir+"-new.txt")).Comparisons {
			got = append(got, fmt.Sprintf("%s %.3f", c.Benchmark, *c.P))
		}
	}
	for _, match := range regexp.MustCompile(`(?m)^(\S+) .*\(p=([\d.]+)`).FindAllStringSubmatch(shared(t, dir+".benchstat.txt"), -1) {
		want = append(want, match[1]+" "+match[2])
	}
	if len(want) == 0 || !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func TestCorpusMatchesItsCounts(t *testing.T) {
	for _, line := range strings.Split(strings.TrimSpace(shared(t, "corpus/scores/expected.tsv")), "\n")[1:] {
		want := strings.Split(line, "\t")
		text := shared(t, "corpus/scores/"+want[0])
		var firsts []Side // each benchmark's first metric
		seen, values := map[string]bool{}, 0
		for _, c := range compareTexts(t, Options{}, text, text).Comparisons {
			if !seen[c.Benchmark] {
				seen[c.Benchmark], firsts, values = true, append(firsts, c.Base), values+c.Base.N
			}
		}
		median, _ := strconv.ParseFloat(want[5], 64)
		// In bent's files, one name heads lines of several kinds, which the count adds up.
		countsAgree := strconv.Itoa(values) == want[2] || strings.Contains(want[0], "bent")
		if strconv.Itoa(len(firsts)) != want[1] || !countsAgree || strconv.Itoa(firsts[0].N) != want[4] ||
			!near(*firsts[0].Median, median) {
			t.Errorf("%d benchmarks, %d values, the first has %d around %g; want %s", len(firsts), values, firsts[0].N, *firsts[0].Median,
				line)
		}
	}
}

func TestAwkwardValuesGetHonestVerdicts(t *testing.T) {
	for _, c := range []struct {
		base, test      string
		verdict         Verdict
		ratio, interval bool
	}{
		{"1", "2", TooFew, true, false},
		{"5 5 5", "5 5 5", NoDifference, true, true},
		{"5 5", "6 6", TooFew, true, false},
		{"5 5 5 5 5", "6 6 6 6 6", Worsened, true, true},
		{"0 0 0", "0 0 0", NoDifference, false, false},
		{"-1 -2 -3", "-11 -12 -13", Improved, false, false},
	} {
		got := compareTexts(t, Options{}, c.base, c.test).Comparisons[0]
		if got.Verdict != c.verdict || (got.Ratio != nil) != c.ratio || (got.RatioCI != nil) != c.interval {
			t.Errorf("%s against %s: %+v", c.test, c.base, got)
		}
	}
}

func TestPairsAreUsedWhereTheDataHaveThem(t *testing.T) {
	const table = "pair,a,b\n1,10,11\n2,20,21.1\n3,40,40.9\n4,80,81\n"
	if c := compareTexts(t, Options{}, table).Comparisons[0]; c.Method != Paired || !c.Significant {
		t.Errorf("paired: %+v", c)
	} else if !c.RatioCI.Contains(1) || len(c.Notes) != 1 {
		t.Errorf("no note that p and the interval %v disagree: %q", c.RatioCI, c.Notes)
	}
	if c := compareTexts(t, Options{Test: Welch}, table).Comparisons[0]; c.Significant {
		t.Errorf("unpaired: %+v", c)
	}
	if c := compareTexts(t, Options{}, table, table).Comparisons[0]; c.Method != Welch {
		t.Errorf("blocks of two files were paired: %+v", c)
	}
}

func TestGeoMeanCoversOnlySharedBenchmarks(t *testing.T) {
	result := compareTexts(t, Options{}, "benchmark,value\nx,1\ny,1\nz,7\n", "benchmark,value\nx,2\ny,8\n")
	if mean := result.GeoMeans[0]; !near(mean.Ratio, 4) || !slices.Equal(result.Missing, []Missing{{"z", "", "f2"}}) {
		t.Errorf("got %+v, missing %v", mean, result.Missing)
	}
}

func TestManyComparisonsRaiseFewFalseAlarms(t *testing.T) {
	const suites = 1000
	random, alarms := rand.New(rand.NewPCG(7, 2)), 0
	for range suites {
		var data Data
		for i := range 40 {
			series := &Series{Benchmark: strconv.Itoa(i / 2), Metric: "time", Label: strconv.Itoa(i % 2)}
			for range 10 {
				series.Values = append(series.Values, math.Exp(0.3*random.NormFloat64()))
			}
			data.Series = append(data.Series, series)
		}
		result, _ := Compare(&data, Options{})
		if slices.ContainsFunc(result.Comparisons, func(c Comparison) bool { return c.Significant }) {
			alarms++
		}
	}
	if t.Logf("%d of %d suites", alarms, suites); alarms > suites*65/1000 {
		t.Fail()
	}
}
