package llvm_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/proflens/proflens/internal/feedback"
	"github.com/proflens/proflens/internal/testing/feedbacktest"
	"github.com/proflens/proflens/internal/testing/testenv"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/llvm"
)

var kinds = []profile.Feedback{
	{},
	{Probes: true},
	{Probes: true, PreInlined: true},
	{ContextSensitive: true},
	{ContextSensitive: true, Probes: true, PreInlined: true},
}

func parse(t testing.TB, data []byte) *profile.Feedback {
	t.Helper()
	if !llvm.Detect(data) {
		t.Fatalf("not detected: %.80q", data)
	}
	f, _, err := llvm.ReadFeedback(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	f.Functions = feedback.Hottest(f.Functions)
	return f
}

func encode(t testing.TB, write func(io.Writer, *profile.Feedback) error, f *profile.Feedback) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := write(&out, f); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func profdata(t *testing.T, input []byte, command string, args ...string) string {
	t.Helper()
	path := testenv.WriteFile(t, t.TempDir(), "input", string(input))
	return testenv.Run(t, "", "llvm-profdata", append([]string{command, "--sample", path}, args...)...)
}

func converted(t *testing.T, input []byte, args ...string) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), "output")
	profdata(t, input, "merge", append(args, "-o", path)...)
	return feedbacktest.ReadFile(t, path)
}

func summaryOf(t *testing.T, input []byte) string {
	t.Helper()
	_, summary, found := strings.Cut(profdata(t, input, "show", "--detailed-summary", "--function=none"), "Total functions:")
	if !found {
		t.Fatal("llvm-profdata printed no summary")
	}
	return summary
}

func TestRoundTrip(t *testing.T) {
	for seed := range uint64(200) {
		want := feedbacktest.Random(seed, kinds[seed%uint64(len(kinds))])
		if diff := cmp.Diff(want, parse(t, encode(t, llvm.WriteText, want))); diff != "" {
			t.Fatalf("seed %d, text: %s", seed, diff)
		}
		want.Partial, want.FlowSensitive, want.Symbols = true, true, []string{"a", "b"}
		if seed%2 == 0 {
			feedback.HashNames(want)
			want.Functions = feedback.Hottest(want.Functions)
		}
		if diff := cmp.Diff(want, parse(t, encode(t, llvm.WriteBinary, want))); diff != "" {
			t.Fatalf("seed %d, binary: %s", seed, diff)
		}
	}
}

func TestReadsEachVariantOfProfdata(t *testing.T) {
	symbols := testenv.WriteFile(t, t.TempDir(), "symbols", "cold\nf0\n")
	for seed, kind := range kinds {
		for _, variant := range []string{
			"--text", "--binary", "--extbinary", "--extbinary --compress-all-sections --gen-partial-profile --prof-sym-list=" + symbols,
			"--extbinary --use-md5", "--extbinary --use-md5 --compress-all-sections",
		} {
			if seed > 0 && variant == "--binary" {
				continue // it holds no contexts or probes
			}
			want := feedbacktest.Random(uint64(seed), kind)
			got := parse(t, converted(t, encode(t, llvm.WriteText, want), strings.Fields(variant)...))
			if strings.Contains(variant, "md5") {
				feedback.HashNames(want)
				want.Functions = feedback.Hottest(want.Functions)
			}
			if strings.Contains(variant, "partial") {
				want.Partial, want.Symbols = true, []string{"cold", "f0"}
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("kind %d, %s: %s", seed, variant, diff)
			}
		}
	}
}

func TestProfdataReadsWhatWeWrite(t *testing.T) {
	for seed, kind := range kinds {
		f := feedbacktest.Random(uint64(seed), kind)
		text, ours := encode(t, llvm.WriteText, f), encode(t, llvm.WriteBinary, f)
		if diff := cmp.Diff(string(text), string(converted(t, ours, "--text"))); diff != "" {
			t.Errorf("kind %d: %s", seed, diff)
		}
		if diff := cmp.Diff(summaryOf(t, converted(t, text, "--extbinary")), summaryOf(t, ours)); diff != "" {
			t.Errorf("kind %d, summary: %s", seed, diff)
		}
	}
}

func TestClangAppliesTheBinaryForm(t *testing.T) {
	dir := t.TempDir()
	testenv.WriteFile(t, dir, "f.c", "int f(int x) {\n  return x * 3;\n}\n")
	for _, hashed := range []bool{false, true} {
		f := parse(t, []byte("f:9000:776\n 1: 776\n"))
		if hashed {
			feedback.HashNames(f)
		}
		testenv.WriteFile(t, dir, "f.afdo", string(encode(t, llvm.WriteBinary, f)))
		ir := testenv.Run(t, dir, "clang", "-O2", "-g", "-fprofile-sample-use=f.afdo", "-S", "-emit-llvm", "-o-", "f.c")
		if !strings.Contains(ir, `"function_entry_count", i64 777`) {
			t.Errorf("hashed %v: no entry count in\n%s", hashed, ir)
		}
	}
}

func TestCorpus(t *testing.T) {
	for _, row := range feedbacktest.Expected(t, "llvmprof") {
		if strings.Contains(row["file"], "gcov") {
			continue
		}
		data := feedbacktest.ReadFile(t, testenv.Shared(t, "corpus", "llvmprof", row["file"]))
		p, err := llvm.Read(bytes.NewReader(data), profile.ReadOptions{})
		if err != nil || !llvm.Detect(data[:min(len(data), 1<<16)]) {
			t.Fatalf("%s: not read or not detected: %v", row["file"], err)
		}
		values, total := feedbacktest.ByFunction(p, 0), int64(0)
		for _, function := range p.Feedback.Functions {
			value := values[feedback.Context(function)]
			total += value
			if uint64(value) != function.Total {
				t.Errorf("%s: %s has %d, want %d", row["file"], function.Name, value, function.Total)
			}
		}
		got := fmt.Sprint(len(p.Feedback.Functions), total, values[row["hottest_function"]], feedback.Summarize(p.Feedback).Total)
		if want := strings.Join([]string{row["functions"], row["total_samples"], row["hottest_total"], row["summary_total_count"]},
			" "); got != want {
			t.Errorf("%s: got %s, want %s", row["file"], got, want)
		}
		ours := encode(t, llvm.WriteBinary, p.Feedback)
		if !bytes.Equal(converted(t, ours, "--text"), encode(t, llvm.WriteText, p.Feedback)) ||
			!bytes.Equal(converted(t, data, "--text"), encode(t, llvm.WriteText, p.Feedback)) {
			t.Errorf("%s: our text is not llvm-profdata's", row["file"])
		}
	}
}

const clean = "main:30:1\n 1: 10 f:4 g:6\n 2.1: f:20\n  1: 20\n"

func TestTextAsPeopleSaveIt(t *testing.T) {
	for _, text := range []string{
		"\ufeff" + strings.ReplaceAll(clean, "\n", " \r\n\r\n"),
		"Field profile\nSaved at 10:30:00\n\n# comment\n" + clean,
		"main:10:1\n 1: 10 g:6\nmain:20:0\n 2.1: f:20\n  1: 20\n 1: 0 f:4\n 1: vtables _ZTV1A:3\n !Flat\n",
	} {
		if diff := cmp.Diff(parse(t, []byte(clean)), parse(t, []byte(text))); diff != "" {
			t.Errorf("%q: %s", text, diff)
		}
	}
}

func TestCompactForm(t *testing.T) {
	data := slices.Concat([]byte("\x82\xe4\xd0\xb1\xf4\xc9\x94\xa8\x53\x67"), make([]byte, 6), []byte{1, 42},
		[]byte{35, 0, 0, 0, 0, 0, 0, 0}, []byte{3, 0, 9, 1, 2, 0, 9, 0, 0}, []byte{1, 0, 26})
	if diff := cmp.Diff(parse(t, []byte("42:9:3\n 2: 9\n")), parse(t, data)); diff != "" {
		t.Error(diff)
	}
}

func TestBadInput(t *testing.T) {
	deep := "f:1:1\n"
	for depth := range feedback.MaxDepth + 1 {
		deep += strings.Repeat(" ", depth+1) + "1: f:1\n"
	}
	for input, want := range map[string]string{
		clean + " 3: many\n":                "line 5",
		clean + "other:1\n":                 "line 5",
		"main:x:1\n 1: 1\n":                 "line 2",
		"f:99999999999999999999:1\n 1: 1\n": "line 2",
		deep:                                "limit of 1000",
	} {
		if _, _, err := llvm.ReadFeedback(strings.NewReader(input)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", input, err, want)
		}
	}
}

func TestCutShort(t *testing.T) {
	two := []byte(clean + "g:1:1\n 1: 1\n")
	for _, whole := range [][]byte{encode(t, llvm.WriteBinary, parse(t, two)), converted(t, two, "--binary")} {
		for size := 9; size < len(whole); size++ {
			if _, _, err := llvm.ReadFeedback(bytes.NewReader(whole[:size])); err == nil || !strings.Contains(err.Error(), "offset") {
				t.Errorf("cut to %d bytes: %v", size, err)
			}
		}
	}
}

func TestSectionThatExpandsTooFar(t *testing.T) {
	data := []byte("\x84\xe4\xd0\xb1\xf4\xc9\x94\xa8\x53\x67")
	for _, field := range []uint64{1, 2, 1, 50, 6} { // one compressed name table
		data = binary.LittleEndian.AppendUint64(data, field)
	}
	data = append(binary.AppendUvarint(data, 1<<29), 0)
	if _, _, err := llvm.ReadFeedback(bytes.NewReader(data)); err == nil || !strings.Contains(err.Error(), "expand past the limit") {
		t.Errorf("got %v", err)
	}
}

func FuzzRead(f *testing.F) {
	for seed, kind := range kinds {
		f.Add(encode(f, llvm.WriteText, feedbacktest.Random(uint64(seed), kind)))
		f.Add(encode(f, llvm.WriteBinary, feedbacktest.Random(uint64(seed), kind)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		llvm.Detect(data)
		p, err := llvm.Read(bytes.NewReader(data), profile.ReadOptions{})
		if err != nil {
			return
		}
		for _, sample := range p.Samples {
			if sample.Value <= 0 {
				t.Fatalf("a sample weighs %d", sample.Value)
			}
		}
		var out bytes.Buffer
		if llvm.WriteBinary(&out, p.Feedback) == nil {
			parse(t, out.Bytes())
		}
	})
}

func Example() {
	p, err := llvm.Read(strings.NewReader("main:300:1\n 1: 10\n 2: step:200\n  1: 20\n"), profile.ReadOptions{})
	if err != nil {
		panic(err)
	}
	for _, sample := range p.Samples {
		location := p.Locations[sample.Stack[0]]
		fmt.Println(sample.Value, location.Frames[0].Function, "in", location.Symbol.Name)
	}
	// Output:
	// 100 main in main
	// 200 step in main
}
