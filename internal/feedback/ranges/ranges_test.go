package ranges_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/proflens/proflens/internal/feedback/ranges"
	"github.com/proflens/proflens/lbr"
	"github.com/proflens/proflens/profile"
)

type failer interface{ Fatal(...any) }

func must[T any](value T, err error) func(failer) T {
	return func(t failer) T {
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// recording draws one of a binary with two code segments, at its own load address and with its own periods.
func recording(t *rapid.T, build profile.Mapping) *lbr.Counts {
	base := rapid.Uint64Range(1, 99).Draw(t, "base") << 20
	var mappings []*profile.Mapping
	for _, offset := range []uint64{0x1000, 0x8000} {
		m := build
		m.Start, m.End, m.Offset = base+offset, base+offset+0x1000, offset
		mappings = append(mappings, &m)
	}
	mappings = append(mappings, &profile.Mapping{Path: "/lib/libc.so", Start: 1 << 40, End: 1<<40 + 0x1000})
	at := func(m *profile.Mapping, offset uint64) profile.Address {
		return profile.Address{Mapping: m, Virtual: m.Start + offset}
	}
	address := rapid.Custom(func(t *rapid.T) profile.Address {
		return at(rapid.SampledFrom(mappings).Draw(t, "file"), rapid.Uint64Range(0, 4).Draw(t, "offset"))
	})
	branch := rapid.Custom(func(t *rapid.T) profile.Branch {
		return profile.Branch{From: address.Draw(t, "from"), To: address.Draw(t, "to"), Mispredicted: rapid.Bool().Draw(t, "missed")}
	})
	var counter lbr.Counter
	hot := rapid.SampledFrom(mappings[:2]).Draw(t, "hot")
	loop := profile.Branch{From: at(hot, 4), To: at(hot, 1)}
	for _, branches := range append(rapid.SliceOfN(rapid.SliceOfN(branch, 0, 5), 0, 6).Draw(t, "stacks"), []profile.Branch{loop, loop}) {
		counter.Add(&profile.BranchStack{Branches: branches, Period: rapid.Uint64Range(1, 1000).Draw(t, "period")})
	}
	event := profile.Event{Name: rapid.SampledFrom([]string{"cycles", "branches"}).Draw(t, "event")}
	return must(counter.Counts(&profile.Profile{Events: []profile.Event{event}}))(t)
}

func reduce(t failer, counts *lbr.Counts, name string) []byte {
	var file bytes.Buffer
	_ = must(counts.Ranges(name))(t).Save(&file)
	return file.Bytes()
}

func sum(files ...[]byte) ([]byte, error) {
	var s ranges.Sum
	for _, file := range files {
		f, err := ranges.Read(bytes.NewReader(file))
		if err == nil {
			err = s.Add(f)
		}
		if err != nil {
			return nil, err
		}
	}
	var out bytes.Buffer
	err := s.File().Write(&out)
	return out.Bytes(), err
}

// sumAnyhow adds files in a drawn order and grouping.
func sumAnyhow(t *rapid.T, files [][]byte) ([]byte, error) {
	for len(files) > 1 {
		files = rapid.Permutation(files).Draw(t, "order")
		n := rapid.IntRange(2, len(files)).Draw(t, "group")
		part, err := sum(files[:n]...)
		if err != nil {
			return nil, err
		}
		files = append(files[n:], part)
	}
	return files[0], nil
}

func TestASumIsTheRecordingsTogetherInAnyOrderAndGrouping(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var files [][]byte
		var together lbr.Counts
		for range rapid.IntRange(1, 5).Draw(t, "recordings") {
			counts := recording(t, profile.Mapping{Path: rapid.SampledFrom([]string{"/a/app", "/b/copy"}).Draw(t, "path"), BuildID: "abcd"})
			files = append(files, reduce(t, counts, "abcd"))
			must(0, together.Merge(counts))(t)
		}
		flat := must(sum(files...))(t)
		if grouped := must(sumAnyhow(t, files))(t); !bytes.Equal(flat, grouped) {
			t.Fatalf("in one step:\n%s\nin groups:\n%s", flat, grouped)
		}
		read, _, err := lbr.ReadRanges(bytes.NewReader(flat), nil, "")
		must(0, err)(t)
		// A sample in several other binaries goes to the busiest, so the accounts are compared in sum.
		describe := func(counts *lbr.Counts) string {
			f := must(ranges.Read(bytes.NewReader(reduce(t, counts, "abcd"))))(t)
			n, a := f.Notes, f.Notes.Accounts
			return fmt.Sprintln(string(f.Text()), n.Event, n.Name, n.Origin, sums(n), a.Samples.Total, a.Branches, a.Ranges.Used)
		}
		if got, want := describe(read), describe(&together); got != want {
			t.Fatalf("from the sum:\n%s\nfrom the recordings:\n%s", got, want)
		}
	})
}

func sums(n *ranges.Notes) (all [][5]int64) {
	for _, s := range slices.Concat(n.Ranges, n.Edges) {
		all = append(all, [5]int64{int64(s.From), int64(s.To), s.Count, s.Mispredicted, s.Excess})
	}
	return all
}

func TestBuildsAreNotMixedInAnyOrderOrGrouping(t *testing.T) {
	// The number says which builds are known to be one.
	builds := []struct {
		profile.Mapping
		same int
	}{
		{profile.Mapping{Path: "/app", BuildID: "ab12", Fingerprint: "f1"}, 1},
		{profile.Mapping{Path: "/copy", BuildID: "ab12"}, 1},
		{profile.Mapping{Path: "/app", BuildID: "ab120000"}, 1},
		{profile.Mapping{Path: "/app", BuildID: "cd34", Fingerprint: "f2"}, 2},
		{profile.Mapping{Path: "/app", BuildID: "cd34", Fingerprint: "f3"}, 3},
		{profile.Mapping{Path: "/app", Fingerprint: "f1"}, 4},
		{profile.Mapping{Path: "/copy", Fingerprint: "f1"}, 4},
		{profile.Mapping{Path: "/app"}, 5},
		{profile.Mapping{Path: "/copy"}, 6},
	}
	rapid.Check(t, func(t *rapid.T) {
		var files [][]byte
		kinds := map[int]bool{}
		for _, build := range rapid.SliceOfN(rapid.SampledFrom(builds), 2, 3).Draw(t, "builds") {
			files, kinds[build.same] = append(files, reduce(t, recording(t, build.Mapping), build.Path)), true
		}
		if _, err := sumAnyhow(t, files); (err == nil) != (len(kinds) == 1) {
			t.Fatalf("builds %v: %v", kinds, err)
		}
	})
}

const bare = "2\n10-20:7\n30-40:1\n1\n20->10:6\n"

func noted(t failer) string {
	f := must(ranges.Read(strings.NewReader(bare)))(t)
	f.Notes = f.Assume(func(place uint64) uint64 { return place + 0x1000 })
	f.Notes.BuildID = "ab12"
	var text strings.Builder
	_ = f.Write(&text)
	return text.String()
}

func TestAFileReadsAlikeAsEditorsSaveIt(t *testing.T) {
	clean := noted(t)
	for _, text := range []string{"\ufeff" + clean, strings.ReplaceAll(clean, "\n", " \r\n"), strings.TrimSpace(clean), clean + "\n\n"} {
		if again := must(sum([]byte(text)))(t); string(again) != clean || !ranges.Detect([]byte(text)) {
			t.Errorf("%q gives %q", text, again)
		}
	}
	if twice := must(sum([]byte(bare), []byte(bare)))(t); string(twice) != "2\n10-20:14\n30-40:2\n1\n20->10:12\n" {
		t.Errorf("got %q", twice)
	}
}

func TestWhatCannotBeAddedIsRefused(t *testing.T) {
	whole := noted(t)
	for _, c := range [][3]string{
		{strings.Replace(whole, ":7", ":8", 1), whole, "damaged or edited"},
		{whole + whole, whole, "damaged or edited"},
		{whole[:strings.LastIndex(whole, "\na")], whole, "cut short"},
		{"2\n10-20:7\n30-40\n", bare, `line 3: "30-40" is not FROM-TO:COUNT`},
		{bare, whole, "some of the ranges name their build"},
		{bare, "1\n10-10:5\n0\n", "plain samples"},
		{bare, "1\n10-20:9223372036854775807\n0\n", "2^63"},
	} {
		if _, err := sum([]byte(c[0]), []byte(c[1])); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("got %v, want %q", err, c[2])
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(bare))
	f.Add([]byte(noted(f)))
	f.Fuzz(func(t *testing.T, text []byte) {
		if once, err := sum(text); err == nil && !bytes.Equal(must(sum(once))(t), once) {
			t.Errorf("%q changes when it is read again", once)
		}
	})
}

func TestTheDefaultBinaryHasTheMostRangesAndNotTheMostStacks(t *testing.T) {
	var counter lbr.Counter
	add := func(m *profile.Mapping, stacks, depth int) {
		loop := profile.Branch{From: profile.Address{Mapping: m, Virtual: m.Start + 4}, To: profile.Address{Mapping: m, Virtual: m.Start}}
		for range stacks {
			counter.Add(&profile.BranchStack{Branches: slices.Repeat([]profile.Branch{loop}, depth)})
		}
	}
	add(&profile.Mapping{Path: "/lib/libc.so", Start: 0x1000, End: 0x2000}, 3, 2)
	add(&profile.Mapping{Path: "/app", Start: 0x3000, End: 0x4000}, 1, 32)
	if got := must(counter.Counts(&profile.Profile{Events: []profile.Event{{Name: "cycles"}}}))(t).Busiest(); got != "/app" {
		t.Errorf("got %s", got)
	}
}
