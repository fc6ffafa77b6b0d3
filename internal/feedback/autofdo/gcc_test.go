package autofdo

import (
	"testing"

	"github.com/proflens/proflens/profile"
)

func TestEachGCCHasItsOwnDiscriminators(t *testing.T) {
	const packed = 3 | 4<<8 | 2<<15
	for _, c := range []struct {
		release             int
		written, read       uint32
		iterationsForOneRun uint64
	}{{12, 3, 0, 1}, {15, 300, 300, 1}, {16, 3, 3, 1}, {16, packed, 3, 4}, {16, 255 | 127<<8 | 2047<<15, 255, 127}} {
		line, copies := gccDialect{release: c.release}.line(&profile.Frame{StartLine: 10, Line: 12, Discriminator: c.written})
		if line != (profile.Line{Offset: 2, Discriminator: c.read}) || copies != c.iterationsForOneRun {
			t.Errorf("%+v: got %v, %d times", c, line, copies)
		}
	}
	copyOf := func(release int, discriminator uint32) uint64 {
		return gccDialect{release: release}.copyOf([]profile.Frame{{Discriminator: discriminator}})
	}
	if copyOf(16, packed) == copyOf(16, packed+1<<15) || copyOf(15, packed) != copyOf(15, packed+1<<15) {
		t.Error("only GCC 16 numbers the copies of a block")
	}
}

func TestNamesLoseWhatGCCAddsAfterReading(t *testing.T) {
	for name, want := range map[string][2]string{
		"f.part.0.isra.1":           {"f", "f"},
		"f._omp_fn.1.cold":          {"f", "f._omp_fn.1"},
		"_Z1gP5_Z1gv.Frame.actor":   {"_Z1gP5_Z1gv", "_Z1gP5_Z1gv.Frame.actor"},
		"f.partial.0.constprop.123": {"f", "f.partial.0"},
	} {
		if got := [2]string{gccDialect{}.name(name), gccDialect{keepsSuffixes: true}.name(name)}; got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
