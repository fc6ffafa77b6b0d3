package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/testing/fixture"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/load"
	"github.com/proflens/proflens/symbolize"
)

func init() {
	suites["symbolize"] = symbolizePython
	suites["symbolize-kernel"] = symbolizeKernel
	suites["crosscheck"] = crosscheckPython
}

func (s *session) raceLLVMSymbolizer(name, binary string, addresses []uint64, rounds int, want target) {
	ours, peer := s.ours("symbolize", binary), tool("llvm-symbolizer", "--obj="+binary)
	ours.stdin = s.addressFile(addresses)
	peer.stdin = ours.stdin
	s.race(fmt.Sprintf("%s, %s addresses", name, words.Number(len(addresses))), rounds, ours, peer, want)
}

func symbolizePython(s *session) {
	p := must(load.File(s.pythonRecording(), profile.ReadOptions{}))
	symbolizer := symbolize.New(symbolize.Options{})
	defer symbolizer.Close()
	symbolizer.Resolve(p, symbolize.Functions)
	var addresses []uint64
	for _, l := range p.Locations {
		if l.Mapping != nil && l.Mapping.Path == debugPython {
			addresses = append(addresses, l.LinkAddress)
		}
	}
	slices.Sort(addresses)
	s.raceLLVMSymbolizer("python3.11d", debugPython, slices.Compact(addresses), 15, target{speedup: 5, memory: 1})
}

func symbolizeKernel(s *session) {
	kernel := s.debugKernel()
	addresses := randomInstructions(kernel, functionSymbols(kernel), 10_000)
	s.raceLLVMSymbolizer("vmlinux", kernel, addresses[:10], 7, target{speedup: 2})
	s.raceLLVMSymbolizer("vmlinux", kernel, addresses, 3, target{speedup: 2})
	s.printAgreement("vmlinux", kernel)
}

// debugKernel returns the vmlinux of Debian's current cloud kernel. Its package
// is downloaded once, and not installed.
func (s *session) debugKernel() string {
	_, rest, found := strings.Cut(s.output(tool("apt-cache", "depends", "linux-image-cloud-amd64-dbg")), "Depends: ")
	if !found {
		check(errors.New("apt knows no kernel debug package; run apt-get update"))
	}
	name, _, _ := strings.Cut(rest, "\n")
	return must(fixture.Cached("vmlinux", name, func(path string) error {
		s.output(tool("apt-get", "download", name))
		s.output(tool("sh", "-c", `dpkg-deb --fsys-tarfile ./*.deb | tar xO --wildcards './usr/lib/debug/boot/vmlinux-*' >"$0"`, path))
		return nil
	}))
}

func crosscheckPython(s *session) {
	short := s.path("short.data")
	s.output(tool("perf", "record", "-q", "-N", "-e", "cpu-clock:u", "-o", short,
		debugPython, "-c", strings.Replace(pythonWorkload, "25.5", "2.5", 1)))
	for _, recording := range [][2]string{{"10,000", short}, {"500,000", s.pythonRecording()}} {
		costs := s.costs(5, s.ours("crosscheck", recording[1]), tool("perf", "report", "--stdio", "-i", recording[1]))
		note("crosscheck, "+recording[0]+" samples", fmt.Sprintf("%.2f s (perf report alone: %.2f s)", costs[0].seconds, costs[1].seconds))
	}
}
