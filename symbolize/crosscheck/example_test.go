package crosscheck_test

import (
	"context"
	"fmt"
	"log"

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
