package convert_test

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/proflens/proflens"
	"github.com/proflens/proflens/internal/command/convert"
	"github.com/proflens/proflens/internal/record"
	"github.com/proflens/proflens/internal/testing/testenv"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile/merge"
)

// reduce writes a recording's ranges, by a binary that need not exist, and returns their name.
func (b bench) reduce(binary, recording string) string {
	b.Helper()
	testenv.WriteFile(b, b.dir, recording+".ranges", string(b.convert(convert.Ranges, binary, recording).Profile))
	return recording + ".ranges"
}

func (b bench) merge(names ...string) (string, error) {
	var inputs []merge.Input
	for _, name := range names {
		inputs = append(inputs, merge.Input{Path: b.path(name), Weight: 1})
	}
	merged, err := convert.MergeRanges(inputs, func(int64, int64) {})
	if err != nil {
		return "", err
	}
	var out bytes.Buffer
	b.check(merged.Write(&out))
	testenv.WriteFile(b, b.dir, "sum.ranges", out.String())
	return "sum.ranges", nil
}

// convertsAlike reduces one recording without the binary and one beside what deploy makes of it, and compares their sum with both.
func (b bench) convertsAlike(binary string, deploy []string, recordings [2]string, targets ...convert.Target) {
	b.Helper()
	b.check(os.Rename(b.path(binary), b.path("elsewhere")))
	without := b.reduce(binary, recordings[0])
	b.run(deploy[0], append(deploy[1:], "elsewhere", binary)...)
	beside := b.reduce(binary, recordings[1])
	b.check(os.Rename(b.path("elsewhere"), b.path(binary)))
	sum, err := b.merge(without, beside)
	b.check(err)
	for _, to := range targets {
		want, got := b.convert(to, binary, recordings[:]...), b.convert(to, binary, sum)
		if diff := cmp.Diff(want, got); diff != "" {
			b.Errorf("--to %s (-recordings +ranges):\n%s", to, diff)
		}
	}
}

func TestMergedRangesConvertAsTheirRecordingsDo(t *testing.T) {
	b := newBench(t)
	b.clang("program", "-no-pie", "-fbasic-block-address-map", "-Wl,--emit-relocs")
	recordings := [2]string{b.recordBranches("program"), b.recordBranches("program", "again")}
	b.convertsAlike("program", []string{"llvm-objcopy", "--strip-all"}, recordings,
		convert.Ranges, convert.LLVM, convert.LLVMBinary, convert.GCC, convert.BOLT, convert.BOLTYAML, convert.Propeller, convert.Order)
	said := b.runBoth("llvm-profgen", "--binary=program", "--unsymbolized-profile=sum.ranges", "--format=text", "--output=theirs")
	if diff := cmp.Diff(b.read(b.path("theirs")), b.read(b.path("llvm"))); diff != "" || strings.Contains(said, "error") {
		t.Errorf("%s-llvm-profgen +ours:\n%s", said, diff)
	}

	b.refuses(convert.Folded, "program", "sum.ranges", "neither stacks nor times")
	if _, err := b.byContext("program", "sum.ranges"); err == nil || !strings.Contains(err.Error(), "calling contexts") {
		t.Errorf("contexts from ranges: %v", err)
	}
	piped, err := convert.Run(convert.Options{To: convert.LLVM, Binary: b.path("program"), Recordings: []string{proflens.Stdin},
		Reader: proflens.Reader{Symbolizer: b.symbolizer(), Stdin: bytes.NewBufferString(b.read(b.path("sum.ranges")))}})
	if b.check(err); string(piped.Profile) != b.read(b.path("llvm")) {
		t.Error("the standard input gives another profile")
	}

	// llvm-profgen's own file is the listing alone.
	listing, _, _ := strings.Cut(b.read(b.path("sum.ranges")), "\na70726f")
	testenv.WriteFile(t, b.dir, "bare.ranges", listing[:strings.LastIndexByte(listing, '\n')])
	bare := b.convert(convert.LLVM, "program", "bare.ranges")
	if !bytes.Equal(bare.Profile, piped.Profile) || !warn.RangesWithoutNotes.In(bare.Diagnostics) {
		t.Errorf("from the listing alone: %v\n%s", bare.Diagnostics, bare.Profile)
	}

	b.clang("program", "-O1")
	b.refuses(convert.LLVM, "program", "sum.ranges", "build ID")
	_, err = b.merge("sum.ranges", b.reduce("program", b.recordBranches("program", "rebuilt")))
	if err == nil || !strings.Contains(err.Error(), "each build on its own") {
		t.Errorf("two builds: %v", err)
	}
}

func TestPlainSamplesOfGoSurviveAsRanges(t *testing.T) {
	b := newBench(t)
	testenv.WriteFile(t, b.dir, "main.go", b.read("testdata/calls/main.go"))
	b.run("go", "build", "-o", "plain", "main.go")
	chains := record.Options{CallChains: true, Frequency: 5000}
	recordings := [2]string{b.record(chains, "plain"), b.record(chains, "plain", "again")}
	b.convertsAlike("plain", []string{"cp"}, recordings, convert.Go, convert.BOLT, convert.Order)
}
