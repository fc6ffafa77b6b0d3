package stats_test

import (
	"fmt"
	"log"

	"github.com/proflens/proflens/compare/stats"
)

func Example() {
	base := stats.Summarize([]float64{101, 99, 103, 98, 100})
	test := stats.Summarize([]float64{95, 93, 96, 94, 97})
	difference, err := stats.Welch(base, test)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f, within %.1f, p = %.4f\n", difference.Mean, difference.Interval(0.95), difference.P)
	// Output: -5.2, within [-7.8 -2.6], p = 0.0018
}
