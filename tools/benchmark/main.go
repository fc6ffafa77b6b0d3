// Benchmark measures proflens against its peers, as ratios within one run.
// scripts/benchmark runs it. Each file adds the suites of one area.
package main

import (
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/proflens/proflens/internal/testing/fixture"
)

// suites maps a name to a function that measures and prints. A suite gives up
// through must or check.
var suites = map[string]func(*session){}

// onRequest holds the suites that run only when they are named.
var onRequest = map[string]func(*session){}

// A session is one suite's scratch folder, which is also HOME and the working
// directory of its commands, so that no cache outlives it.
type session struct {
	dir      string
	proflens string
}

type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func main() {
	chosen := os.Args[1:]
	if len(chosen) == 0 {
		chosen = slices.Sorted(maps.Keys(suites))
	}
	maps.Copy(suites, onRequest)
	status := 0
	for _, name := range chosen {
		if suites[name] == nil {
			fmt.Fprintf(os.Stderr, "no suite %q; choose from %v\n", name, slices.Sorted(maps.Keys(suites)))
			os.Exit(2)
		}
		fmt.Printf("== %s\n", name)
		if err := runSuite(suites[name]); err != nil {
			fmt.Printf("not measured: %v\n", err)
			status = 1
		}
	}
	os.Exit(status)
}

func runSuite(suite func(*session)) (err error) {
	defer func() {
		switch stop := recover().(type) {
		case nil:
		case failure:
			err = stop.error
		default:
			panic(stop)
		}
	}()
	dir := must(os.MkdirTemp("", "proflens-benchmark-"))
	defer os.RemoveAll(dir)
	suite(&session{dir: dir, proflens: measured()})
	return nil
}

// measured is the binary that $PROFLENS names, or else this checkout's.
func measured() string {
	if other := os.Getenv("PROFLENS"); other != "" {
		return other
	}
	return must(fixture.Proflens())
}
