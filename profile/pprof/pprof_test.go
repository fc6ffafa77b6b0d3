package pprof_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/proflens/proflens/internal/testing/feedbacktest"
	"github.com/proflens/proflens/internal/testing/testenv"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/pprof"
)

func parse(t testing.TB, data []byte) (p *profile.Profile, preferred int) {
	t.Helper()
	if head := plain(data); !pprof.Detect(head[:min(len(head), 1<<16)]) {
		t.Fatalf("not detected: %.40q", head)
	}
	p, err := pprof.Read(bytes.NewReader(data), profile.ReadOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return p, slices.IndexFunc(p.Events, func(e profile.Event) bool { return e.Preferred })
}

func plain(data []byte) []byte {
	if stream, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
		data, _ = io.ReadAll(stream)
	}
	return data
}

func encode(t testing.TB, p *profile.Profile) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := pprof.Write(&out, p); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestCorpus(t *testing.T) {
	for _, row := range feedbacktest.Expected(t, "pprof") {
		p, event := parse(t, feedbacktest.ReadFile(t, testenv.Shared(t, "corpus", "pprof", row["file"])))
		var types []string
		for _, e := range p.Events {
			types = append(types, e.Name+"/"+e.Unit)
		}
		var total, top int64
		for _, s := range p.Samples {
			if frames := p.Locations[s.Stack[0]].Frames; s.Event == event {
				total += s.Value
				if len(frames) == 0 && row["note"] != "" || len(frames) > 0 && frames[0].Function == row["top_flat_function"] {
					top += s.Value
				}
			}
		}
		got := fmt.Sprintln(strings.Join(types, ";"), types[event], total, top)
		if want := fmt.Sprintln(row["sample_types"], row["default_type"], row["total"], row["top_flat_value"]); got != want {
			t.Errorf("%s: got %swant %s", row["file"], got, want)
		}
	}
}

func random(seed uint64) *profile.Profile {
	r := rand.New(rand.NewPCG(seed, 0))
	mapping := &profile.Mapping{Path: "/bin/app", Start: 0x1000, End: 0x9000, Offset: 0x2000, BuildID: "abcd"}
	p := &profile.Profile{Events: []profile.Event{{Name: "cpu", Unit: "nanoseconds"}}}
	for i := range 8 {
		location := profile.Location{Mapping: mapping, Address: 0x1000 + uint64(i)}
		for range r.IntN(4) {
			frame := profile.Frame{Function: fmt.Sprintf("_Z2f%dv", r.IntN(4)), File: "a.cc", Line: r.IntN(99), StartLine: r.IntN(9)}
			location.Frames = append(location.Frames, frame)
			location.Symbol, location.Confidence = &profile.Symbol{Name: frame.Function}, profile.Exact
		}
		p.Locations = append(p.Locations, location)
	}
	for range 1 + r.IntN(20) {
		stack := []int32{r.Int32N(8), r.Int32N(8), r.Int32N(8)}[:1+r.IntN(3)]
		task := []*profile.Task{nil, {PID: 7, Comm: "app"}}[r.IntN(2)]
		p.Samples = append(p.Samples, profile.Sample{Task: task, Stack: stack, Count: 1 + r.Int64N(9), Value: 1 + r.Int64N(1e9)})
	}
	return p
}

func spelledOut(p *profile.Profile, event int) (parts []any) {
	for _, s := range p.Samples {
		if s.Event == event {
			parts = append(parts, s.Task, s.Count, s.Value)
			for _, index := range s.Stack {
				parts = append(parts, p.Locations[index])
			}
		}
	}
	return parts
}

func TestRoundTrip(t *testing.T) {
	for seed := range uint64(50) {
		want := random(seed)
		if diff := cmp.Diff(spelledOut(want, 0), spelledOut(parse(t, encode(t, want)))); diff != "" {
			t.Fatalf("seed %d: %s", seed, diff)
		}
	}
}

func TestNegativeValuesHaveNoShares(t *testing.T) {
	p := random(1)
	p.Samples[0].Value = -1
	if got, _ := parse(t, encode(t, p)); len(got.Events) != 1 || len(got.Warnings) != 1 {
		t.Errorf("got %v, %v", got.Events, got.Warnings)
	}
	p.Samples[0].Count = -1
	if _, err := pprof.Read(bytes.NewReader(encode(t, p)), profile.ReadOptions{}); err == nil ||
		!strings.Contains(err.Error(), "negative") {
		t.Errorf("got %v", err)
	}
}

const goroutines = "goroutine profile: total 5\n3 @ 0x401 0x502\n2 @ 0x601\n"

func TestLegacyTextAsPeopleSaveIt(t *testing.T) {
	saved := "\ufeffFrom the bug\r\n\r\n" + strings.ReplaceAll(goroutines, "\n", "\r\n")
	if diff := cmp.Diff(spelledOut(parse(t, []byte(goroutines))), spelledOut(parse(t, []byte(saved)))); diff != "" {
		t.Error(diff)
	}
}

func TestBadLegacyLineIsNamed(t *testing.T) {
	_, err := pprof.Read(strings.NewReader("title\n"+goroutines+"junk\n1 @ 0x1\n"), profile.ReadOptions{})
	if err == nil || !strings.HasPrefix(err.Error(), "line 5:") {
		t.Errorf("got %v", err)
	}
}

func TestOtherTextIsNotDetected(t *testing.T) {
	for _, text := range []string{"", "\n", "\n\nmain;f 10\n", "main:1:1\n 1: 1\n", "\n    12.5%  app  [.] f\n", "2 f 0 1 g 0 0 1\n"} {
		if pprof.Detect([]byte(text)) {
			t.Errorf("%q", text)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(plain(encode(f, random(1))))
	f.Add([]byte(goroutines))
	f.Add([]byte("heap profile: 1: 8 [1: 8] @ heap_v2/512\n1: 8 [1: 8] @ 0x401\nMAPPED_LIBRARIES:\n400-800 r-xp 0 0:0 1 /a\n"))
	f.Add([]byte("\x00\x00\x00\x00\x03\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00" +
		"\x01\x00\x00\x00\x01\x00\x00\x00\x40\x00\x00\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		pprof.Detect(data)
		if p, err := pprof.Read(bytes.NewReader(data), profile.ReadOptions{}); err == nil {
			encode(t, p)
		}
	})
}

func Example() {
	p, err := pprof.Read(strings.NewReader("goroutine profile: total 3\n3 @ 0x401 0x502\n"), profile.ReadOptions{})
	fmt.Println(p.Events[0].Name, p.Samples[0].Value, err)
	// Output: goroutine 3 <nil>
}
