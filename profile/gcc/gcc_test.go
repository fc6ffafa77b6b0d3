package gcc_test

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/proflens/proflens/internal/feedback"
	"github.com/proflens/proflens/internal/testing/feedbacktest"
	"github.com/proflens/proflens/internal/testing/testenv"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/gcc"
	"github.com/proflens/proflens/profile/llvm"
)

func encode(t testing.TB, f *profile.Feedback, version int) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := gcc.Write(&out, f, version); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestRoundTrip(t *testing.T) {
	for seed := range uint64(150) {
		want, version := feedbacktest.Random(seed, profile.Feedback{}), int(seed%3)+1
		if version == 3 {
			feedback.WalkAll(want, func(function *profile.Function) { function.File = []string{"", "a.c", "b.c"}[function.Total%3] })
		}
		data := encode(t, want, version)
		if version == 1 && seed%2 == 0 {
			version, data[4] = 2, 2 // Debian's create_gcov pads the strings of version 2
		}
		got, gotVersion, err := gcc.ReadFeedback(bytes.NewReader(data))
		if diff := cmp.Diff(want, got); err != nil || gotVersion != version || diff != "" {
			t.Fatalf("seed %d: version %d, %v, %s", seed, gotVersion, err, diff)
		}
	}
}

func TestCorpusReadsAsLLVMReadsIt(t *testing.T) {
	path := testenv.Shared(t, "corpus", "llvmprof", "autofdo-test-lbr.gcov.afdo")
	p, err := gcc.Read(bytes.NewReader(feedbacktest.ReadFile(t, path)), profile.ReadOptions{})
	if err != nil {
		t.Fatal(err)
	}
	var got strings.Builder
	if err := llvm.WriteText(&got, p.Feedback); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(testenv.Run(t, "", "llvm-profdata", "merge", "--sample", "--text", path, "-o", "-"), got.String()); diff != "" {
		t.Error(diff)
	}
}

func loop() *profile.Feedback {
	return &profile.Feedback{Functions: []*profile.Function{{Name: "f", Head: 7, Body: []profile.LineCount{
		{Line: profile.Line{Offset: 1}, Count: 98765}, {Line: profile.Line{Offset: 2}, Count: 98765},
	}}}}
}

func TestGCCAppliesIt(t *testing.T) {
	dir := t.TempDir()
	if release := strings.TrimSpace(testenv.Run(t, dir, "gcc", "-dumpversion")); release != "12" {
		t.Skipf("GCC %s scales the counts in its dumps, or reads another version", release)
	}
	testenv.WriteFile(t, dir, "f.c", "void g(int); void f(int n) {\n  while (n--)\n    g(n);\n}\n")
	testenv.WriteFile(t, dir, "f.afdo", string(encode(t, loop(), gcc.DefaultVersion)))
	testenv.Run(t, dir, "gcc", "-O2", "-c", "-fauto-profile=f.afdo", "-fdump-ipa-afdo-blocks-details=dump", "f.c")
	if dump := feedbacktest.ReadFile(t, filepath.Join(dir, "dump")); !bytes.Contains(dump, []byte("98765")) {
		t.Errorf("our count is not in\n%s", dump)
	}
}

func TestCutShort(t *testing.T) {
	whole := encode(t, loop(), 2)
	for size := range bytes.Index(whole, []byte("\x00\x00\x00\xae")) {
		if _, _, err := gcc.ReadFeedback(bytes.NewReader(whole[:size])); err == nil || !strings.Contains(err.Error(), "offset") {
			t.Errorf("cut to %d bytes: %v", size, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	for version := 1; version <= 3; version++ {
		f.Add(encode(f, feedbacktest.Random(1, profile.Feedback{}), version))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if p, err := gcc.Read(bytes.NewReader(data), profile.ReadOptions{}); err == nil {
			if _, _, err := gcc.ReadFeedback(bytes.NewReader(encode(t, p.Feedback, 3))); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func Example() {
	var file bytes.Buffer
	f := &profile.Feedback{Functions: []*profile.Function{{Name: "main", Body: []profile.LineCount{{Count: 42}}}}}
	if err := gcc.Write(&file, f, gcc.DefaultVersion); err != nil {
		panic(err)
	}
	p, err := gcc.Read(&file, profile.ReadOptions{})
	fmt.Println(p.Locations[0].Symbol.Name, p.Samples[0].Value, err)
	// Output: main 42 <nil>
}
