package crosscheck_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/proflens/proflens/symbolize/crosscheck"
)

func ExampleRun() {
	result, err := crosscheck.Run(context.Background(), "perf.data", crosscheck.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Verdict)
	for _, f := range result.Findings {
		fmt.Printf("%s says %s, but it is %s: %s\n", f.Tool, f.Claimed, f.Actual, f.Cause)
	}
}

// Only a perf.data recording can be checked. A listing of it goes in Options.Report.
func ExampleRun_otherFormat() {
	folded := strings.NewReader("main;parse 3\n")
	_, err := crosscheck.Run(context.Background(), "-", crosscheck.Options{Stdin: folded})
	fmt.Println(err)
	// Output:
	// standard input: its format is folded; crosscheck needs the perf.data recording, and takes a listing of it with --report
}
