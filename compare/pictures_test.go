package compare

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/proflens/proflens/profile"
)

// paths returns the percentages of each path in a flame graph.
func paths(flame *Flame) map[string][2]float64 {
	names, shares := []string{""}, map[string][2]float64{}
	for _, node := range flame.Nodes[1:] {
		name := names[node.Parent] + "/" + flame.Labels[node.Label].Name
		names, shares[name] = append(names, name), [2]float64{math.Round(100 * node.Shares[0]), math.Round(100 * node.Shares[1])}
	}
	return shares
}

func TestFlame(t *testing.T) {
	bare := build("f;main", 1)
	for i := range bare.Locations {
		bare.Locations[i].Frames = nil
	}
	for name, c := range map[string]struct {
		base, test *profile.Profile
		want       map[string][2]float64
	}{
		"a call matches an inlined copy in a renamed build": {
			build("g<f!old;main!old", 3, "gone!old;main!old", 1), build("g.isra.0!new;f!new;main!new", 1),
			map[string][2]float64{"/main": {100, 100}, "/main/f": {75, 100}, "/main/f/g": {75, 100}, "/main/gone": {25, 0}},
		},
		"one side lacks call chains": {
			build("g<f;main", 1), build("g<f", 1, "f", 1),
			map[string][2]float64{"/f": {100, 100}, "/f/g": {100, 50}},
		},
		"one side lacks inline frames": {
			build("g<f;main", 1), bare,
			map[string][2]float64{"/main": {100, 100}, "/main/f": {100, 100}},
		},
	} {
		flame := mustDiff(t, side(c.base), side(c.test), Options{Pictures: true}).Pictures.Flame
		if diff := cmp.Diff(c.want, paths(flame)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestHotLinesIncludeEachSidesHottest(t *testing.T) {
	base := []any{"f", 1000}
	for i := range 30 {
		base = append(base, fmt.Sprintf("callee%d<f", i), 1000+i)
	}
	rows := mustDiff(t, side(build(base...)), side(build("f", 1, "other", 999)), Options{Pictures: true}).Rows
	for _, row := range rows {
		if lines := row.HotLines; row.Name == "f" && (len(lines) != 11 || lines[0].Name != "callee29.c:7" || lines[10].Shares[1] != 0.001) {
			t.Errorf("f has the lines %v", lines)
		}
	}
}

func TestLineThatASideLacks(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*profile.Location)
		want string
	}{
		"another line is hot": {func(l *profile.Location) { l.Frames[0].Line = 8 }, "[1 0]"},
		"the function moved":  {func(l *profile.Location) { l.Frames[0].StartLine = 5 }, "[1 NaN]"},
		"no debug file":       {func(l *profile.Location) { l.Frames = nil }, "[1 NaN]"},
	} {
		test := build("f", 1)
		c.edit(&test.Locations[0])
		line := mustDiff(t, side(build("f", 1)), side(test), Options{Pictures: true}).Rows[0].HotLines[0]
		if got := fmt.Sprint(line.Shares); got != c.want {
			t.Errorf("%s: the shares are %s, want %s", name, got, c.want)
		}
	}
}

func TestNoiseBandHoldsMostUnchangedRows(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, runs := range []int{1, 5} {
		var inside, all float64
		for range 10 {
			pictures := mustDiff(t, simulateSide(random, runs, zipf(100), 20_000),
				simulateSide(random, runs, zipf(100), 20_000), Options{Pictures: true}).Pictures
			for _, row := range pictures.Rows {
				all++
				if math.Abs(*row.Delta) <= pictures.Noise((*row.BaseShare+*row.TestShare)/2) {
					inside++
				}
			}
		}
		near(t, fmt.Sprintf("the share within the band, with %d runs,", runs), inside/all, 0.96, 0.03)
	}
}
