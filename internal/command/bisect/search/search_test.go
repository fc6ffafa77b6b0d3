package search

import (
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

func zipf(n int, blind float64) Prior {
	weights := make([]float64, n)
	for i := range weights {
		weights[i] = math.Pow(float64(i+1), -1.2)
	}
	return NewPrior(weights, 0, blind)
}

func has(set []int, record int) bool {
	_, found := slices.BinarySearch(set, record)
	return found
}

// planted is bad while some culprit has none of its records taken.
func planted(culprits [][]int, taken []int) Answer {
	for _, culprit := range culprits {
		if len(without(culprit, taken)) == len(culprit) {
			return Bad
		}
	}
	return Good
}

func recordsOf(f Findings) (all [][]int) {
	for _, c := range f.Culprits {
		all = append(all, c.Records)
	}
	slices.SortFunc(all, slices.Compare)
	return all
}

func TestExactAmong20000(t *testing.T) {
	const ends = 2
	prior := zipf(20000, 0.35)
	for _, c := range []struct {
		culprits [][]int
		most     int
	}{
		{[][]int{{0}}, 18}, {[][]int{{7}}, 18}, {[][]int{{199}}, 18},
		{[][]int{{12345}}, 30}, {[][]int{{19999}}, 30},
		{[][]int{{3}, {900}, {15000}}, 60}, {[][]int{{7001}, {13003}, {19998}}, 60}, {[][]int{{19997}, {19998}, {19999}}, 60},
		{[][]int{{0, 1}}, 60}, {[][]int{{11111, 19000}}, 60}, {[][]int{{5, 500, 5000}, {40}}, 80},
	} {
		trials := ends
		f, err := Exact(prior, func(q Question) (Answer, error) {
			trials++
			return planted(c.culprits, q.Taken), nil
		})
		t.Logf("%v: %d trials", c.culprits, trials)
		if err != nil || !reflect.DeepEqual(recordsOf(f), c.culprits) || trials > c.most || f.Ending != Explained ||
			len(f.Taken) != len(c.culprits) || planted(c.culprits, f.Taken) != Good || f.Contradictions > 0 {
			t.Errorf("%v: got %+v, %v in %d trials", c.culprits, f, err, trials)
		}
	}
}

func TestSuspectsComeFirst(t *testing.T) {
	weights := slices.Repeat([]float64{1}, 5000)
	weights[0], weights[1] = 0, 0
	trials := 0
	f, _ := Exact(NewPrior(weights, 2, 0.35), func(q Question) (Answer, error) {
		trials++
		return planted([][]int{{1}}, q.Taken), nil
	})
	if !slices.Equal(f.Taken, []int{1}) || trials > 5 {
		t.Errorf("got %+v in %d trials", f, trials)
	}
}

func randomCulprits(random *rand.Rand, n int) [][]int {
	r := random.Perm(n)
	culprits := [][][]int{{r[:1]}, {r[:1], r[1:2]}, {with(nil, r[:2])}}[random.IntN(3)]
	slices.SortFunc(culprits, slices.Compare)
	return culprits
}

func TestExactWithSkips(t *testing.T) {
	prior, resolved := zipf(300, 0.35), 0
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 1))
		culprits := randomCulprits(random, len(prior))
		f, _ := Exact(prior, func(q Question) (Answer, error) {
			if random.IntN(4) == 0 {
				return Skip, nil
			}
			return planted(culprits, q.Taken), nil
		})
		if !slices.ContainsFunc(f.Culprits, func(c Culprit) bool { return c.Unresolved }) {
			resolved++
			if !reflect.DeepEqual(recordsOf(f), culprits) {
				t.Errorf("seed %d: got %+v, want %v", seed, f, culprits)
			}
		}
		if f.Ending != Explained || planted(culprits, f.Taken) != Good {
			t.Errorf("seed %d: %+v does not cure %v", seed, f, culprits)
		}
	}
	if resolved < 160 {
		t.Errorf("only %d of 200 were resolved", resolved)
	}
}

// One wrong answer may hide a culprit, if it is the last. It never accuses a record.
func TestOneWrongAnswerAccusesNobody(t *testing.T) {
	prior := zipf(300, 0.35)
	for seed := range uint64(400) {
		random := rand.New(rand.NewPCG(seed, 2))
		culprit, wrong, asked := 3+random.IntN(297), random.IntN(12), 0
		f, _ := Exact(prior, func(q Question) (Answer, error) {
			answer := planted([][]int{{culprit}}, q.Taken)
			if asked++; asked == wrong {
				answer = Good + Bad - answer
			}
			return answer, nil
		})
		if !reflect.DeepEqual(recordsOf(f), [][]int{{culprit}}) || f.Ending != Explained {
			t.Errorf("answer %d wrong: got %+v, want %d", wrong, f, culprit)
		}
	}
}

func TestExactEndings(t *testing.T) {
	for want, judge := range map[Ending]func(Question) (Answer, error){
		Unclear:   func(Question) (Answer, error) { return Skip, nil },
		Elsewhere: func(Question) (Answer, error) { return Bad, nil },
		Cut:       func(Question) (Answer, error) { return Bad, errors.New("stop") },
		Spread: func(q Question) (Answer, error) {
			return map[bool]Answer{true: Good, false: Bad}[len(q.Taken) > 150], nil
		},
	} {
		if f, err := Exact(zipf(300, 0.35), judge); f.Ending != want || len(f.Culprits) > 0 || (err != nil) != (want == Cut) {
			t.Errorf("got %+v, %v, want the ending %d", f, err, want)
		}
	}
}

// noisy measures to ±0.1 of the gap, and skips a share of the trials.
func noisy(seed uint64, skipped float64, trials *int, closes func(taken []int) float64) Timer {
	random := rand.New(rand.NewPCG(seed, 3))
	return func(sets [][]int, _ int) (shares []*Share, _ error) {
		for _, set := range sets {
			*trials++
			share := &Share{closes(set) + 0.05*random.NormFloat64(), 0.1}
			if random.Float64() < skipped {
				share = nil
			}
			shares = append(shares, share)
		}
		return shares, nil
	}
}

func sumOf(shares map[int]float64) func([]int) float64 {
	return func(taken []int) (sum float64) {
		for record, share := range shares {
			if has(taken, record) {
				sum += share
			}
		}
		return sum
	}
}

func TestTimed(t *testing.T) {
	prior := zipf(400, 0.05)
	both := func(taken []int) float64 { return math.Floor(sumOf(map[int]float64{2: 0.5, 30: 0.5})(taken)) }
	for name, c := range map[string]struct {
		closes        func([]int) float64
		want          [][]int
		ending        Ending
		width, trials int
		skipped       float64
	}{
		"hottest":     {sumOf(map[int]float64{0: 1}), [][]int{{0}}, Explained, 1, 4, 0},
		"one":         {sumOf(map[int]float64{25: 1}), [][]int{{25}}, Explained, 1, 10, 0},
		"two at once": {sumOf(map[int]float64{25: 1}), [][]int{{25}}, Explained, 2, 13, 0},
		"skips":       {sumOf(map[int]float64{25: 1}), [][]int{{25}}, Explained, 1, 12, 0.05},
		"three":       {sumOf(map[int]float64{1: 0.4, 6: 0.3, 90: 0.3}), [][]int{{1}, {6}, {90}}, Explained, 1, 22, 0},
		"both needed": {both, [][]int{{2, 30}}, Explained, 1, 18, 0},
		"many small": {func(taken []int) float64 {
			return prior.mass(without(taken, prior.all()[:40])) / prior.mass(prior.all()[40:])
		}, nil, Spread, 1, 20, 0},
		"not records": {func([]int) float64 { return 0 }, nil, Elsewhere, 1, 18, 0},
		"all unclear": {both, nil, Unclear, 1, 3, 1},
	} {
		const seeds = 100
		right, accused, trials := 0, 0, 0
		for seed := range uint64(seeds) {
			f, _ := Timed(prior, 0.8, c.width, noisy(seed, c.skipped, &trials, c.closes))
			if reflect.DeepEqual(recordsOf(f), c.want) && f.Ending == c.ending {
				right++
			}
			if len(without(f.Taken, with(nil, c.want...))) > 0 {
				accused++
			}
		}
		t.Logf("%s: right %d times in %d, with %.1f trials", name, right, seeds, float64(trials)/seeds)
		// Noise hides the smallest of three shares, or lets two pass for enough, about one time in six.
		if right < 100-8*max(len(c.want), 1) || accused > 3 || trials > c.trials*seeds {
			t.Errorf("%s: too few right, too many trials, or %d false culprits", name, accused)
		}
	}
}

// A tenth of a gap that doubles the time is itself a large loss.
func TestSmallSharesOfALargeGapAreNamed(t *testing.T) {
	closes := sumOf(map[int]float64{0: 0.84, 3: 0.09, 20: 0.06})
	precise := func(sets [][]int, _ int) (shares []*Share, _ error) {
		for _, set := range sets {
			shares = append(shares, &Share{closes(set), 0.02})
		}
		return shares, nil
	}
	for enough, want := range map[float64][][]int{0.8: {{0}}, 0.97: {{0}, {3}, {20}}} {
		if f, _ := Timed(zipf(400, 0.05), enough, 1, precise); !reflect.DeepEqual(recordsOf(f), want) || f.Ending != Explained {
			t.Errorf("for %g of the gap: %v, ending as %v; want %v", enough, recordsOf(f), f.Ending, want)
		}
	}
}
