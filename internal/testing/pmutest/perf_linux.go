package pmutest

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/internal/perf/pmu"
	"github.com/proflens/proflens/internal/testing/testenv"
)

// ModifierBits are the bits of an attribute that an event's modifiers set.
const ModifierBits = unix.PerfBitPinned | unix.PerfBitExcludeUser | unix.PerfBitExcludeKernel | unix.PerfBitExcludeHv |
	unix.PerfBitExcludeIdle | unix.PerfBitPreciseIPBit1 | unix.PerfBitPreciseIPBit2 | unix.PerfBitExcludeHost | unix.PerfBitExcludeGuest

// perf's names for the bits of three fields, lowest first.
const (
	flagNames = "disabled inherit pinned exclusive exclude_user exclude_kernel exclude_hv exclude_idle mmap comm freq inherit_stat " +
		"enable_on_exec task watermark precise_ip - mmap_data sample_id_all exclude_host exclude_guest - - mmap2 comm_exec use_clockid"
	sampleNames = "IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK REGS_USER STACK_USER WEIGHT DATA_SRC IDENTIFIER"
	branchNames = "USER KERNEL HV ANY ANY_CALL ANY_RETURN IND_CALL ABORT_TX IN_TX NO_TX " +
		"COND CALL_STACK IND_JUMP CALL NO_FLAGS NO_CYCLES TYPE_SAVE"
)

// PerfAttr returns the first attribute that "perf record" asks for on an x86 machine.
func PerfAttr(t testing.TB, machine pmu.Machine, args ...string) unix.PerfEventAttr {
	t.Helper()
	if runtime.GOARCH != "amd64" {
		t.Skip("this perf has no tables of x86 events")
	}
	family, _ := strconv.Atoi(machine.Field("proc/cpuinfo", "cpu family"))
	model, _ := strconv.Atoi(machine.Field("proc/cpuinfo", "model"))
	// The command does not exist, so perf stops after opening the event.
	cmd := exec.Command(testenv.Tool(t, "perf"), slices.Concat(
		[]string{"record", "-vv", "--no-bpf-event", "--no-buildid", "-o", os.DevNull}, args, []string{"/absent"})...)
	cmd.Env = append(os.Environ(), "HOME="+t.TempDir(), "SYSFS_PATH="+string(machine)+"/sys",
		fmt.Sprintf("PERF_CPUID=%s-%d-%X-0", machine.Field("proc/cpuinfo", "vendor_id"), family, model))
	output, _ := cmd.CombinedOutput()
	_, dump, found := strings.Cut(string(output), "perf_event_attr:\n")
	if !found {
		t.Fatalf("%s printed no attribute:\n%s", cmd, output)
	}
	dump, _, _ = strings.Cut(dump, "-----")
	return parseAttr(dump)
}

func parseAttr(dump string) (attr unix.PerfEventAttr) {
	for line := range strings.Lines(strings.ReplaceAll(dump, "{ sample_period, sample_freq }", "period")) {
		fields := strings.Fields(line)
		if len(fields) < 2 {
			continue
		}
		number, _ := strconv.ParseUint(fields[1], 0, 64)
		switch fields[0] {
		case "type":
			attr.Type = uint32(number)
		case "config":
			attr.Config = number
		case "period":
			attr.Sample = number
		case "sample_type":
			attr.Sample_type = bitsOf(sampleNames, fields[1])
		case "branch_sample_type":
			attr.Branch_sample_type = bitsOf(branchNames, fields[1])
		default:
			attr.Bits |= number * bitsOf(flagNames, fields[0])
		}
	}
	return attr
}

func bitsOf(names, set string) (bits uint64) {
	for name := range strings.SplitSeq(set, "|") {
		if bit := slices.Index(strings.Fields(names), name); bit >= 0 {
			bits |= 1 << bit
		}
	}
	return bits
}
