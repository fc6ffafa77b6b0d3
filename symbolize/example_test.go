package symbolize_test

import (
	"fmt"

	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/symbolize"
)

func Example() {
	// Package load would read this from a recording.
	mapping := &profile.Mapping{Path: "/srv/gone", Start: 0x1000, End: 0x2000}
	p := &profile.Profile{Locations: []profile.Location{{Mapping: mapping, Address: 0x1234}}}

	symbolizer := symbolize.New(symbolize.Options{})
	defer symbolizer.Close()
	symbolizer.Resolve(p, symbolize.Functions)
	fmt.Println(p.Locations[0].Confidence)
	fmt.Println(p.Locations[0].Reason)
	// Output:
	// unknown
	// /srv/gone is not here; name the file that ran with --binary or --debug-dir
}

func ExampleIdentity() {
	fmt.Println(symbolize.Demangle(symbolize.Identity("_ZN2ns5parseEPKc.isra.0.cold")))
	fmt.Println(symbolize.Identity("main.run.func1"))
	// Output:
	// ns::parse(char const*)
	// main.run.func1
}
