package main

import (
	"errors"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/proflens/proflens/internal/testing/fixture"
)

func init() { suites["size"] = sizeSpeed }

// sizeSpeed compares two toolchains' rustc libraries, or one with itself.
func sizeSpeed(s *session) {
	// rustup finds its toolchains through the real HOME.
	sysroot := strings.TrimSpace(string(must(exec.Command(must(fixture.Tool("rustc")), "--print", "sysroot").Output())))
	libraries := must(filepath.Glob(filepath.Join(sysroot, "lib", "librustc_driver-*.so")))
	if len(libraries) == 0 {
		check(errors.New("no librustc_driver with symbols; install rustc with rustup"))
	}
	base, test := libraries[0], libraries[0]
	for _, other := range must(filepath.Glob(filepath.Join(sysroot, "..", "*", "lib", "librustc_driver-*.so"))) {
		if other != base {
			test = other
		}
	}
	note("libraries", filepath.Base(base)+" and "+filepath.Base(test))
	s.race("size against nm -S --size-sort", 7, s.ours("size", base, test), tool("nm", "-S", "--size-sort", base, test), target{speedup: 1})
}
