package perfdata_test

import (
	"fmt"
	"testing"

	"github.com/proflens/proflens/internal/perf/perfevent"
	"github.com/proflens/proflens/internal/perf/perffile"
	"github.com/proflens/proflens/profile"
)

// firstStack writes one sample of an event, and reads its branch stack.
func firstStack(t *testing.T, attr perfevent.Attr, sample perfevent.Sample) (stack profile.BranchStack) {
	t.Helper()
	attr.SampleType = plainFields | perfevent.SampleBranchStack
	var r recording
	r.Writer, _ = perffile.NewWriter(&r.file, perffile.Description{Events: []perffile.Event{{Name: "event", Attr: attr}}})
	r.add(perfevent.NewFormat(attr, perfevent.LittleEndian).AppendSample(nil, &sample))
	p := read(t, r.finish(), profile.ReadOptions{Branches: func(s *profile.BranchStack) { stack = *s }})
	if p.BranchEntries != int64(len(sample.Branches)) {
		t.Errorf("%d entries, of %d", p.BranchEntries, len(sample.Branches))
	}
	return stack
}

func TestStacksHaveTheirPeriodUnlessSoftwareMadeThem(t *testing.T) {
	for want, attr := range map[uint64]perfevent.Attr{
		105: {Period: 4000, Flags: perfevent.FlagFreq},
		101: {Period: 101},
		0:   {Type: perfevent.EventSoftware, Config: 1, Period: 4000, Flags: perfevent.FlagFreq},
	} {
		if got := firstStack(t, attr, perfevent.Sample{Period: 105}).Period; got != want {
			t.Errorf("%+v: got %d, want %d", attr, got, want)
		}
	}
}

func TestOnlyTheSoftwareSamplerRepeatsAStack(t *testing.T) {
	software := perfevent.Attr{Type: perfevent.EventSoftware, Config: 1, Period: 4000, Flags: perfevent.FlagFreq}
	if !firstStack(t, software, perfevent.Sample{}).Repeat || firstStack(t, software, perfevent.Sample{Period: 9}).Repeat ||
		firstStack(t, perfevent.Attr{Period: 1}, perfevent.Sample{}).Repeat {
		t.Error("a repeat is a sample of the task clock with a period of 0")
	}
}

func TestWrongPathsAndBranchesNotTakenAreLeftOut(t *testing.T) {
	const wrongPath, correctPath, speculatedWell, notTaken = 1 << 24, 2 << 24, 3 << 24, 1 << 33
	var sample perfevent.Sample
	for i, flags := range []uint64{wrongPath, correctPath, notTaken, speculatedWell, wrongPath, 0} {
		sample.Branches = append(sample.Branches, perfevent.Branch{From: uint64(i), To: 9, Flags: flags | perfevent.BranchPredicted})
	}
	stack := firstStack(t, perfevent.Attr{Period: 1}, sample)
	var kept []uint64
	for _, b := range stack.Branches {
		kept = append(kept, b.From.Virtual)
	}
	if got := fmt.Sprint(kept, stack.Untaken); got != "[1 3 5] 3" {
		t.Errorf("got %s", got)
	}
}
