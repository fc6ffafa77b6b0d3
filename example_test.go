package proflens_test

import (
	"fmt"

	"github.com/proflens/proflens"
	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/symbolize"
)

// What 'proflens diff before.folded after.folded' does.
func Example() {
	symbolizer := symbolize.New(symbolize.Options{})
	defer symbolizer.Close()
	reader := proflens.Reader{Symbolizer: symbolizer}
	base, test := proflens.Source{Path: "testdata/example/before.folded"}, proflens.Source{Path: "testdata/example/after.folded"}
	diff, err := reader.Diff(base, test, compare.Options{By: compare.ByFunction, Limit: 2})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Printf("%s, at a distance of %.2f\n", diff.Verdict, *diff.Distance)
	for _, row := range diff.Rows {
		fmt.Printf("%+.0f points in %s\n", 100**row.Delta, row.Name)
	}
	// Output:
	// different, at a distance of 0.25
	// +25 points in parse
	// -20 points in eval
}

func ExampleReader_Top() {
	var reader proflens.Reader
	top, err := reader.Top("testdata/example/before.folded", compare.Options{By: compare.ByFunction, Limit: 1})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Printf("%s has %.0f%%\n", top.Rows[0].Name, 100*top.Rows[0].Share)
	// Output: eval has 60%
}
