package main

import (
	"testing"

	"github.com/proflens/proflens/internal/testing/testenv"
)

// TestAgreementWithLLVMSymbolizer is the suite "agreement" on fewer addresses.
func TestAgreementWithLLVMSymbolizer(t *testing.T) {
	testenv.Tool(t, "llvm-symbolizer")
	for _, binary := range []string{debugPython, debugLibstdcxx, systemLibc} {
		t.Run(binary, func(t *testing.T) {
			s := &session{dir: t.TempDir(), proflens: testenv.Proflens(t)}
			a := s.agreement(testenv.File(t, binary), 3000)
			if a.total < 3000 || float64(a.counts[identical]) < 0.999*float64(a.total-a.counts[onlyOurs]) ||
				a.counts[otherFunction]+a.counts[otherChain]+a.counts[otherLine] > 0 {
				t.Errorf("of %d addresses: %v\n%v", a.total, a.counts, a.examples)
			}
		})
	}
}
