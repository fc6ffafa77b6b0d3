package filter_test

import (
	"fmt"
	"strings"

	"github.com/proflens/proflens/filter"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/load"
)

func ExampleFilter_Keep() {
	p, err := load.Read(strings.NewReader("main;_Z5parsev 30\nmain;_Z4evalv 71\n"), "stacks", profile.ReadOptions{})
	if err == nil {
		err = filter.Filter{Symbols: []string{"eval"}}.Keep(p)
	}
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(len(p.Samples), "stack with", p.Samples[0].Count, "samples")
	// Output: 1 stack with 71 samples
}
