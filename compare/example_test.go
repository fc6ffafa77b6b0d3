package compare_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/load"
)

func ExampleDiff() {
	read := func(name, stacks string) compare.Side {
		p, err := load.Read(strings.NewReader(stacks), name, profile.ReadOptions{})
		if err != nil {
			log.Fatal(err)
		}
		return compare.Side{Name: name, Runs: []*profile.Profile{p}}
	}
	base := read("base", "main;parse 6000\nmain;sort 4000\n")
	test := read("test", "main;parse.llvm.42 3000\nmain;sort 4000\nmain;hash 3000\n")
	result, err := compare.Diff(base, test, compare.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s at %.2f\n", result.Verdict, *result.Distance)
	// Output: different at 0.30
}
