package convert_test

import (
	"encoding/binary"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/proflens/proflens/internal/command/convert"
	"github.com/proflens/proflens/internal/perf/perfevent"
	"github.com/proflens/proflens/internal/testing/testenv"
	"github.com/proflens/proflens/lbr"
)

func checkBalance(t *testing.T, account lbr.Account) {
	t.Helper()
	sum := account.Used
	for _, part := range slices.Concat(account.Elsewhere, account.Dropped) {
		sum += part.Count
	}
	if sum != account.Total || account.Used < 0 {
		t.Errorf("the parts add up to %d: %+v", sum, account)
	}
}

// withFixedPeriod copies a recording of one event, and clears its bit for a frequency. llvm-profgen knows no other kind.
func withFixedPeriod(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	const attrsAt, flagsAt = 24, 40
	flags := content[binary.LittleEndian.Uint64(content[attrsAt:])+flagsAt:]
	binary.LittleEndian.PutUint64(flags, binary.LittleEndian.Uint64(flags)&^perfevent.FlagFreq)
	return testenv.WriteFile(t, t.TempDir(), "perf.data", string(content))
}

func TestRangesOfRealHardwareAreThoseOfLLVMProfgen(t *testing.T) {
	for _, c := range []struct {
		recording, ranges, binary string
		samples                   int64
	}{
		{"perfdata/autofdo-hierarchical_discriminator.data", "autofdo-hierarchical_discriminator", "hierarchical_discriminator_test", 145},
		{
			"perfscript/autofdo-hierarchical_discriminator.brstack.txt",
			"autofdo-hierarchical_discriminator", "hierarchical_discriminator_test", 145,
		},
		{"perfdata/autofdo-propeller_sample_1.data", "autofdo-propeller_sample_1", "propeller_sample_1.bin.gen", 3740},
		{"perfdata/autofdo-test-lbr.data", "autofdo-test-lbr", "/export/hda3/tmp/test.binary", 9232},
		{"perfdata/simpleperf-lbr.data", "simpleperf-lbr", "lbr_test_loop", 19},
		{"perfscript/simpleperf-lbr.brstack.txt", "simpleperf-lbr", "lbr_test_loop", 19},
	} {
		t.Run(c.recording, func(t *testing.T) {
			recordings := []string{testenv.Shared(t, "corpus", c.recording)}
			if strings.HasPrefix(c.recording, "perfdata/") {
				recordings[0] = withFixedPeriod(t, recordings[0])
			}
			result, err := convert.Run(convert.Options{Recordings: recordings, Binary: c.binary, To: convert.Ranges})
			if err != nil {
				t.Fatal(err)
			}
			want, err := os.ReadFile(testenv.Shared(t, "corpus", "llvmprof", c.ranges+".ranges.txt"))
			if err != nil {
				t.Fatal(err)
			}
			got := strings.Fields(string(result.Profile))
			for _, line := range strings.Fields(string(want)) {
				if strings.Contains(line, "-") && !strings.Contains(line, ">") && !slices.Contains(got, line) {
					t.Errorf("no range %s", line)
				}
			}
			if result.Samples.Total != c.samples {
				t.Errorf("%d samples, want %d", result.Samples.Total, c.samples)
			}
			for _, account := range []lbr.Account{result.Samples, result.Branches, result.Ranges} {
				checkBalance(t, account)
			}
		})
	}
}

func TestCallStackModeIsRefused(t *testing.T) {
	recording := testenv.Shared(t, "corpus", "perfdata", "perfparser-vector-gcc-lbr-callstack.data")
	options := convert.Options{Recordings: []string{recording}, Binary: "vector", To: convert.Ranges}
	if _, err := convert.Run(options); !errors.Is(err, lbr.ErrCallStacks) {
		t.Errorf("got %v", err)
	}
}

func TestAnotherBinaryIsRefusedWithTheOnesThatRan(t *testing.T) {
	recording := testenv.Shared(t, "corpus", "perfdata", "autofdo-test-lbr.data")
	_, err := convert.Run(convert.Options{Recordings: []string{recording}, Binary: "nothing", To: convert.Ranges})
	if err == nil || !strings.Contains(err.Error(), "9,189 in test.binary") {
		t.Errorf("got %v", err)
	}
}
