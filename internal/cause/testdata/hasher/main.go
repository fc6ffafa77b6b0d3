// With its own profile, the compiler promotes the interface call and inlines the method.
package main

import (
	"os"
	"runtime/pprof"
	"strconv"
)

type hasher interface{ step(uint32) uint32 }

type (
	shifter struct{}
	negator struct{}
)

func (*shifter) step(v uint32) uint32 { return (v^v>>9)*5 + (v<<3 ^ v>>4) + 7 }
func (*negator) step(v uint32) uint32 { return ^v }

var hashers = []hasher{&shifter{}, &negator{}}

//go:noinline
func run(h hasher, values []uint32) {
	for i, v := range values {
		values[i] = h.step(v)
	}
}

func main() {
	if len(os.Args) > 2 {
		file, _ := os.Create(os.Args[2])
		_ = pprof.StartCPUProfile(file)
		defer pprof.StopCPUProfile()
	}
	values := make([]uint32, 1000)
	rounds, _ := strconv.Atoi(os.Args[1])
	for range rounds {
		run(hashers[0], values)
	}
}
