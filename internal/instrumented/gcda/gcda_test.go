package gcda

import (
	"archive/tar"
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/proflens/proflens/internal/instrumented"
	"github.com/proflens/proflens/internal/testing/testenv"
)

const gcc10, gcc11, gcc12 = 0x4230342a, 0x4231342a, 0x4232322a // "B04*", "B14*", "B22*"

func random(seed uint64, paths ...string) *instrumented.Profile {
	r, p := rand.New(rand.NewPCG(seed, 1)), &newReader().Profile
	counts := func() []uint64 {
		values, limit := make([]uint64, 1+r.IntN(5)), uint64(1)<<(r.IntN(2)*40)
		for i := range values {
			values[i] = r.Uint64N(limit)
		}
		return values
	}
	for _, path := range paths {
		object := instrumented.Object{Version: gcc11, Stamp: r.Uint32(), BigEndian: seed%3 == 0}
		object.Runs, object.SumMax = 1+r.Uint64N(9), r.Uint64N(1e9)
		if seed%2 == 0 {
			object.Version, object.Checksum = gcc12, r.Uint32()
		}
		for range 1 + r.IntN(8) {
			f := &instrumented.Function{Object: path, Slot: object.Slots, ID: r.Uint32(), Hash: r.Uint64(), Counts: counts()}
			for kind := uint32(1 + r.IntN(3)); int(kind) < len(kinds); kind += uint32(1 + r.IntN(3)) {
				series := instrumented.Series{Kind: kind, Rule: kinds[kind].rule}
				if kinds[kind].sites {
					values := []instrumented.Value{{Value: r.Uint64(), Count: 4}, {Value: 1, Count: 5}}
					series.Sites = []instrumented.Site{{}, {Total: 9 + r.Uint64N(9), Full: r.IntN(2) == 0, Values: values}}
				} else {
					series.Values = counts()
				}
				f.Series = append(f.Series, series)
			}
			p.Functions, object.Slots = append(p.Functions, f), object.Slots+1+r.IntN(2)
		}
		p.Objects[path] = object
	}
	return p
}

func written(t testing.TB, p *instrumented.Profile) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := Write(&out, p); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestRoundTrip(t *testing.T) {
	long := "#" + strings.Repeat("src#", 40) + "a.gcda"
	for seed := range uint64(60) {
		for _, want := range []*instrumented.Profile{random(seed, ""), random(seed, long, "lib/b.gcda")} {
			data := written(t, want)
			got, err := Read(bytes.NewReader(data))
			if err != nil || !Detect(data) ||
				!reflect.DeepEqual(got.Functions, want.Functions) || !reflect.DeepEqual(got.Objects, want.Objects) {
				t.Fatalf("seed %d: got %+v and %v, want %+v", seed, got, err, want)
			}
		}
	}
}

func TestEveryCutIsAnError(t *testing.T) {
	whole := written(t, random(2, ""))
	for size := range len(whole) {
		if _, err := Read(bytes.NewReader(whole[:size])); err == nil {
			t.Fatalf("%d of %d bytes were read", size, len(whole))
		}
	}
}

func archiveOf(t *testing.T, files ...string) (archive string) {
	var out strings.Builder
	w := tar.NewWriter(&out)
	for file := range slices.Chunk(files, 2) {
		if err := w.WriteHeader(&tar.Header{Name: file[0], Size: int64(len(file[1]))}); err != nil {
			t.Fatal(err)
		}
		fmt.Fprint(w, file[1])
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestRefusals(t *testing.T) {
	file := func(version uint32) string {
		return string(encode(instrumented.Object{Version: version, Stamp: 1}, nil))
	}
	for want, data := range map[string]string{
		"format of GCC 10.4":       file(gcc10),
		"others are from GCC 11.4": archiveOf(t, "a.gcda", file(gcc11), "b.gcda", file(gcc12)),
		"outside its directory":    archiveOf(t, "../a.gcda", file(gcc12)),
		"holds it twice":           archiveOf(t, "a.gcda", file(gcc12), "./a.gcda", file(gcc12)),
	} {
		if _, err := Read(strings.NewReader(data)); err == nil || !strings.Contains(err.Error(), want) || !Detect([]byte(data)) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestUnpackReplacesOnlyAnEarlierProfile(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "profile")
	save := func(paths ...string) error {
		return Unpack(dir, written(t, random(2, paths...)))
	}
	for _, paths := range [][]string{{"old.gcda"}, {"a.gcda", "lib/b.gcda"}} {
		err := save(paths...)
		if files, _ := Files(dir); err != nil || !slices.Equal(files, paths) {
			t.Fatalf("got %v and %v, want %v", files, err, paths)
		}
	}
	source := testenv.WriteFile(t, dir, "lib/b.c", "int b;")
	err := save("a.gcda")
	if _, gone := os.Stat(source); err == nil || gone != nil {
		t.Errorf("a directory with a source file was replaced: %v, %v", err, gone)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(written(f, random(1, "")))
	f.Add(written(f, random(6, "")))
	f.Add(written(f, random(2, "a.gcda")))
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := Read(bytes.NewReader(data))
		if err != nil {
			return
		}
		if again, err := Read(bytes.NewReader(written(t, p))); err != nil || again.Total() != p.Total() {
			t.Fatalf("what was read cannot be written and read again: %v", err)
		}
	})
}

func FuzzNotes(f *testing.F) {
	f.Add([]byte("oncg*22B12345678\x02\x00\x00\x00/\x00\x01\x00\x00\x00\x00\x00\x00\x01\x1c\x00\x00\x00" +
		"iiiillllcccc\x02\x00\x00\x00f\x00\x00\x00\x00\x00\x02\x00\x00\x00a\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		const leastRecord = 32
		names := instrumented.Namings{}
		if readNotes(data, names); len(names) > len(data)/leastRecord {
			t.Fatalf("%d names in %d bytes", len(names), len(data))
		}
	})
}
