package pmu

import (
	"testing"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/internal/testing/testenv"
)

// A driver answers as one of the kernel's does.
type driver func(attr *unix.PerfEventAttr) error

func (d driver) open(attr *unix.PerfEventAttr) (int, error) { return 0, d(attr) }

func precision(attr *unix.PerfEventAttr) uint64 { return attr.Bits & preciseMask >> preciseShift }

func excludesGuests(attr *unix.PerfEventAttr) bool { return attr.Bits&unix.PerfBitExcludeGuest != 0 }

func TestFallbacksKeepAllThatADriverAllows(t *testing.T) {
	for name, c := range map[string]struct {
		refuses       func(*unix.PerfEventAttr) bool
		precision     uint64
		excludesGuest bool
	}{
		"AMD's IBS": {func(a *unix.PerfEventAttr) bool { return precision(a) > 2 || precision(a) > 0 && excludesGuests(a) }, 2, false},
		"Intel":     {func(a *unix.PerfEventAttr) bool { return precision(a) > 2 }, 2, true},
		"Apple":     {func(a *unix.PerfEventAttr) bool { return precision(a) > 0 || !excludesGuests(a) }, 0, true},
	} {
		event, _ := Host.parseEvent("cycles:P")
		_, got, err := event.negotiate(0, driver(func(attr *unix.PerfEventAttr) error {
			if c.refuses(attr) {
				return unix.EINVAL
			}
			return nil
		}).open)
		if err != nil || precision(&got.Attr) != c.precision || excludesGuests(&got.Attr) != c.excludesGuest {
			t.Errorf("%s: got %+v, %v", name, got.Attr, err)
		}
	}
}

func TestBigLittleWithoutExtendedTypes(t *testing.T) {
	root := t.TempDir()
	for path, text := range map[string]string{
		"a55/type": "8", "a55/cpus": "0-1", "a76/type": "9", "a76/cpus": "2-3",
		"a76/format/event": "config:0-15", "a76/events/cpu_cycles": "event=0x0011",
	} {
		testenv.WriteFile(t, root, devices+"/"+path, text)
	}
	old := driver(func(attr *unix.PerfEventAttr) error {
		if attr.Config>>extendedTypeShift != 0 {
			return unix.ENOENT
		}
		return nil
	})
	for _, c := range []struct {
		name string
		cpu  int
		want *encoding
	}{
		{"a76/cycles/", 2, &encoding{unix.PERF_TYPE_HARDWARE, unix.PERF_COUNT_HW_CPU_CYCLES}},
		{"a76/cycles/", -1, &encoding{9, 0x11}},
		{"a76/LLC-loads/", -1, nil}, // a plain one would count the other kind of core again
	} {
		event, err := Machine(root).parseEvent(c.name)
		if err != nil {
			t.Fatal(err)
		}
		_, got, err := event.negotiate(c.cpu, old.open)
		if (err != nil) != (c.want == nil) || err == nil && (encoding{got.Attr.Type, got.Attr.Config}) != *c.want {
			t.Errorf("%s on CPU %d: got %+v, %v", c.name, c.cpu, got.Attr, err)
		}
	}
}
