package golden

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/proflens/proflens/internal/testing/testenv"
)

// Inputs makes the folder that the cases run in. It holds the files of
// testdata/golden/inputs, what their build script makes, and these recordings:
//
//	base.data, test.data      the builds base and test on the field workload, with call chains
//	narrow.data               base on the benchmark workload
//	base.runs/, test.runs/    three recordings each, without call chains
//	base.lbr, test.lbr, narrow.lbr    the same with branch stacks
//	rough.data                with lost samples, the kernel, a JIT and a library that is gone
//	replaced.data             of a binary that another build has replaced since
func Inputs(t testing.TB) string {
	t.Helper()
	dir := fmt.Sprintf("%s%08x", inputsPrefix, rand.Uint32())
	check(t, os.Mkdir(dir, 0o755))
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	check(t, os.CopyFS(dir, os.DirFS(filepath.Join(Dir(), "inputs"))))
	testenv.Tool(t, "ld.lld")
	testenv.Tool(t, "perf")
	testenv.Run(t, dir, "sh", "build", filepath.Dir(testenv.Tool(t, "clang")))

	in := func(name string) string { return filepath.Join(dir, name) }
	base, test, narrow := trace(t, in("base/prog")), trace(t, in("test/prog")), trace(t, in("base/prog"), "benchmark")
	for name, run := range map[string]*execution{"base": base, "test": test, "narrow": narrow} {
		run.record(t, in(name+".data"), sampling{period: 7, callChains: true})
		run.record(t, in(name+".lbr"), sampling{period: 23, branches: true})
	}
	for name, run := range map[string]*execution{"base": base, "test": test} {
		check(t, os.Mkdir(in(name+".runs"), 0o755))
		for i, period := range []int{11, 13, 17} {
			run.record(t, in(fmt.Sprintf("%s.runs/%d.data", name, i+1)), sampling{period: period})
		}
	}
	base.record(t, in("rough.data"), sampling{period: 97, rough: true})
	replaced := *base
	replaced.path = in("replaced/prog")
	replaced.record(t, in("replaced.data"), sampling{period: 29})
	return dir
}
