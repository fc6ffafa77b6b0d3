package scores_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/proflens/proflens/compare/scores"
)

func Example() {
	table := "old (ms),new (ms)\n101,95\n99,93\n103,96\n98,94\n"
	data, err := scores.Read([]scores.Input{{Path: "times.csv", Reader: strings.NewReader(table)}}, scores.ReadOptions{})
	if err != nil {
		log.Fatal(err)
	}
	result, err := scores.Compare(data, scores.Options{})
	if err != nil {
		log.Fatal(err)
	}
	c := result.Comparisons[0]
	fmt.Printf("%s is %s: %.2f times %s\n", c.Test.Label, c.Verdict, *c.Ratio, c.Base.Label)
	// Output: new is better: 0.94 times old
}
