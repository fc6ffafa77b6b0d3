package size_test

import (
	"fmt"
	"log"

	"github.com/proflens/proflens/compare/size"
)

func Example() {
	// For binaries, set Path instead.
	r, err := size.Compare(size.Side{Figures: "testdata/base.csv"}, size.Side{Figures: "testdata/test.csv"}, size.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(r.Verdict, r.BaseTotal, r.TestTotal)
	fmt.Println(r.Missing)
	// Output:
	// regression 150 170
	// [{lexer.o test absent}]
}
