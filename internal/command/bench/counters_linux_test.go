package bench

import (
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/internal/perf/pmu"
	"github.com/proflens/proflens/internal/testing/pmutest"
)

func TestAHybridCPUIsCountedOnEveryKindOfCoreThatHasTheEvent(t *testing.T) {
	machine := pmutest.Hybrid(t, 0x97)
	events, err := machine.Parse("cycles")
	if err != nil {
		t.Fatal(err)
	}
	const core, atom = 4, 10
	for _, lacking := range [][]uint64{nil, {atom}, {core}, {core, atom}} {
		c := probe(machine, events[0], func(event *pmu.Event) (int, error) {
			if slices.Contains(lacking, event.Attr.Config>>32) {
				return -1, unix.ENOENT
			}
			return unix.Open("/dev/null", unix.O_RDONLY, 0)
		})
		if len(c.events) != 2-len(lacking) || (c.Unavailable != "") != (len(c.events) == 0) {
			t.Errorf("lacking on %v: %d events, %q", lacking, len(c.events), c.Unavailable)
		}
		for _, event := range c.events {
			const follows = unix.PerfBitDisabled | unix.PerfBitInherit | unix.PerfBitEnableOnExec
			if event.Attr.Bits&follows != follows || event.Attr.Read_format == 0 {
				t.Errorf("%s would not count the command, or could not be read: %+v", event.Name, event.Attr)
			}
		}
	}
}
