package perfdata_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/proflens/proflens/internal/perf/perfevent"
	"github.com/proflens/proflens/internal/testing/fixture"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/perfdata"
)

const plainSize = 40

// tenSamples returns an unfinished recording, and where its samples start.
func tenSamples() (r *recording, start int) {
	r = newRecording(plainFields)
	r.mmap(1, 7, "/bin/prog", 0x1000, 0x1000)
	_ = r.Flush()
	start = len(r.file)
	for time := range uint64(10) {
		r.sample(2+time, 7, 0x1000)
	}
	return r, start
}

func TestACutRecordingYieldsItsWholeRecords(t *testing.T) {
	r, start := tenSamples()
	content, dataAt := r.finish(), int(binary.LittleEndian.Uint64(r.file[40:]))
	for size := range content {
		p, err := perfdata.Read(bytes.NewBuffer(content[:size]), profile.ReadOptions{})
		if size < dataAt {
			if !strings.Contains(fmt.Sprint(err), "offset") {
				t.Fatalf("%d bytes: got %v", size, err)
			}
		} else if err != nil || total(p) != int64(min(max(size-start, 0)/plainSize, 10)) || len(p.Warnings) != 1 ||
			!strings.Contains(p.Warnings[0], "cut short") {
			t.Fatalf("%d bytes: got %+v, %v", size, p, err)
		}
	}
}

func TestAnUnfinishedRecordingIsRead(t *testing.T) {
	r, _ := tenSamples()
	staleHeader := slices.Clone(r.file[:104])
	_ = r.Flush()
	byPerf := slices.Clone(r.file)
	clear(byPerf[48:56])
	for name, content := range map[string][]byte{
		"flushed": r.file, "with a stale size": slices.Concat(staleHeader, r.file[104:]),
		"with no size, as perf leaves it": byPerf, "with zeros after a crash": slices.Concat(byPerf, make([]byte, 4096)),
	} {
		if p := read(t, content, profile.ReadOptions{}); total(p) != 10 || p.Events[0].Name != "ticks" ||
			!strings.Contains(fmt.Sprint(p.Warnings), "never finished") {
			t.Errorf("%s: got %+v", name, p)
		}
	}
}

func TestCorruptionIsReportedWithItsOffset(t *testing.T) {
	r, start := tenSamples()
	content := r.finish()
	for _, c := range []struct {
		at    int
		bytes string
		want  string
	}{
		{start + 3*plainSize + 6, "\x00", fmt.Sprint("offset ", start+3*plainSize, ": no record")},
		{start + 3*plainSize + 7, "\xff", fmt.Sprint("offset ", start+3*plainSize, ": no record")},
		{start + 3*plainSize + 6, "\x10", fmt.Sprint("offset ", start+3*plainSize, ": record of type 9")},
		{16, "\x00", "offset 16"},
		{39, "\x7f", "cut short or corrupt"},
	} {
		damaged := slices.Clone(content)
		copy(damaged[c.at:], c.bytes)
		if _, err := perfdata.Read(bytes.NewReader(damaged), profile.ReadOptions{}); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("at %d: got %v, want %q", c.at, err, c.want)
		}
	}
}

func TestUnknownRecordsAreCountedOnce(t *testing.T) {
	r, _ := tenSamples()
	for _, kind := range []perfevent.Type{40, 200, 200} {
		r.add(perfevent.EndRecord(append(perfevent.BeginRecord(nil, kind, 0), "anything"...), 0))
	}
	r.sample(20, 7, 0x1000)
	if p := read(t, r.finish(), profile.ReadOptions{}); total(p) != 11 ||
		!slices.Equal(p.Warnings, []string{"skipped 3 records of unknown type (40 and 200)"}) {
		t.Errorf("got %+v", p)
	}
}

func TestEventsMayFollowTheirRecordsInAPipe(t *testing.T) {
	r, _ := tenSamples()
	content := r.finish()
	at, size := binary.LittleEndian.Uint64(content[24:]), binary.LittleEndian.Uint64(content[32:])
	binary.LittleEndian.PutUint64(content[24:], uint64(len(content)))
	p, err := perfdata.Read(io.MultiReader(bytes.NewReader(content), bytes.NewReader(content[at:at+size])), profile.ReadOptions{})
	if err != nil || total(p) != 10 {
		t.Errorf("got %+v, %v", p, err)
	}
}

func TestACutCompressedRecordingYieldsItsWholeRecords(t *testing.T) {
	content := corpusFile(t, "lpd-fibo.compressed2.pipe.data")
	p := read(t, content[:len(content)*3/4], profile.ReadOptions{LeafOnly: true})
	if n := total(p); n == 0 || n >= 547 || !strings.Contains(fmt.Sprint(p.Warnings), "cut short") {
		t.Errorf("got %d samples and %q", n, p.Warnings)
	}
}

func FuzzRead(f *testing.F) {
	r, _ := tenSamples()
	f.Add(r.finish())
	f.Add(bigEndianRecording())
	paths, _ := filepath.Glob(fixture.Shared("corpus", "perfdata", "*.data"))
	for _, path := range paths {
		if content, err := os.ReadFile(path); err == nil && len(content) < 32<<10 {
			f.Add(content)
		}
	}
	located := regexp.MustCompile(`offset \d|--threads|limit`)
	f.Fuzz(func(t *testing.T, content []byte) {
		p, err := perfdata.Read(bytes.NewReader(content), profile.ReadOptions{TimeBlocks: true, Branches: func(*profile.BranchStack) {}})
		if err != nil {
			if !located.MatchString(err.Error()) {
				t.Fatalf("the error gives no position: %v", err)
			}
			return
		}
		for _, s := range p.Samples {
			if s.Event >= len(p.Events) || s.Block >= profile.MaxBlocks || s.Value < 0 || int(slices.Max(s.Stack)) >= len(p.Locations) {
				t.Fatalf("impossible sample %+v", s)
			}
		}
	})
}
