package diagnostic_test

import (
	"fmt"
	"strings"

	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/load"
)

func Example() {
	p, err := load.Read(strings.NewReader("main;parse 250000\nmain;eval 750000\nmain;print 500000\n"), "stacks", profile.ReadOptions{})
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, d := range p.Diagnostics {
		fmt.Println(d.Severity, d.Code)
	}
	// Output: warning counts-are-periods
}
