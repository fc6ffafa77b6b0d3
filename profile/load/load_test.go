package load_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"github.com/proflens/proflens/internal/stream/inflate"
	"github.com/proflens/proflens/internal/testing/testenv"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/load"
)

func ExampleRead() {
	p, err := load.Read(strings.NewReader("main;parse 3\nmain;run 9\n"), "stacks.txt", profile.ReadOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(p.Format, len(p.Samples))
	// Output: folded 2
}

func compress(codec inflate.Codec, content []byte) []byte {
	var b bytes.Buffer
	var w io.WriteCloser
	switch codec {
	case inflate.Gzip:
		w = gzip.NewWriter(&b)
	case inflate.Zstd:
		w, _ = zstd.NewWriter(&b)
	case inflate.XZ:
		w, _ = xz.NewWriter(&b)
	}
	_, _ = w.Write(content)
	w.Close()
	return b.Bytes()
}

// pipe reads content as from standard input, which cannot seek.
func pipe(content []byte, options profile.ReadOptions) (*profile.Profile, error) {
	return load.Read(bytes.NewBuffer(content), "input", options)
}

func expectSame(t *testing.T, name string, clean, variant []byte) {
	t.Helper()
	want, err := load.Read(bytes.NewReader(clean), name, profile.ReadOptions{})
	if err != nil {
		t.Fatal(err)
	}
	if got, err := pipe(variant, profile.ReadOptions{}); err != nil {
		t.Errorf("%s: %v", name, err)
	} else if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s:\n%s", name, diff)
	}
}

func corpusFile(t *testing.T, path string) []byte {
	content, err := os.ReadFile(testenv.Shared(t, "corpus", path))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func TestCompressionChangesNothing(t *testing.T) {
	for _, path := range []string{"perfdata/lpd-sleep.compressed.data", "perfdata/perfparser-probe-stream.data",
		"folded/inferno-go-stacks.folded",
		"pprof/report-sample.cpu", "llvmprof/autofdo-llvm_autoprof.binprof"} {
		content := corpusFile(t, path)
		for _, codec := range []inflate.Codec{inflate.Gzip, inflate.Zstd, inflate.XZ} {
			expectSame(t, path+"."+string(codec), content, compress(codec, content))
		}
	}
}

func TestACutCompressedRecordingYieldsItsWholeRecords(t *testing.T) {
	content := corpusFile(t, "perfdata/pdc-multi-event-single-process.data")
	for _, codec := range []inflate.Codec{inflate.Gzip, inflate.Zstd} {
		packed := compress(codec, content[:600_000])
		if p, err := pipe(packed[:len(packed)*3/4], profile.ReadOptions{}); err != nil || len(p.Samples) == 0 ||
			!strings.Contains(fmt.Sprint(p.Warnings), "cut short") {
			t.Errorf("%s: %v", codec, err)
		}
	}
}

func TestTextAsPeopleSaveIt(t *testing.T) {
	for _, clean := range []string{
		"main;f 3\nmain;g 4\n",
		"    12.50%  p  p  [.] f\n     0.32%  p  p  [.] g\n",
		"p 7 1.500000: 10 cycles:\n\t10 f (/p)\n\t20 g (/p)\n\np 7 1.750000: 10 cycles:\n\t20 g (/p)\n",
	} {
		wide := []byte("\xff\xfe")
		for _, unit := range utf16.Encode([]rune(strings.ReplaceAll(clean, "\n", "\r\n"))) {
			wide = append(wide, byte(unit), byte(unit>>8))
		}
		for name, variant := range map[string]string{
			"BOM": "\ufeff" + clean, "UTF-16": string(wide), "title": "Profile of the new build\n=====\n\n" + clean + "\n\n",
			"colour":        "\x1b[31m" + strings.ReplaceAll(clean, "\n", "\x1b[0m\n"),
			"decimal comma": strings.NewReplacer(".5", ",5", ".3", ",3", ".7", ",7").Replace(clean),
		} {
			expectSame(t, name, []byte(clean), []byte(variant))
		}
	}
}

func TestRefusalsNameTheFileAndTheCause(t *testing.T) {
	nested := []byte("a;b 1\n")
	for range 5 {
		nested = compress(inflate.Gzip, nested)
	}
	damaged := compress(inflate.Gzip, []byte("a;b 1\n"))
	damaged[len(damaged)-5]++
	for content, want := range map[string]string{
		"": "empty", "\x7fELF\x02\x01": "an ELF binary", "Dear all,\nhello.\n": "line 1: not a profile",
		"\x01\x00\x02\x00\x00": "offset 0: not a profile",
		string(nested):         "limit of 4", string(damaged): "gzip stream is damaged", string(damaged[:14]): "gzip stream is cut short",
	} {
		if _, err := pipe([]byte(content), profile.ReadOptions{}); err == nil || !strings.HasPrefix(err.Error(), "input: ") ||
			!strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", content, err, want)
		}
	}
}

func TestABombIsRefused(t *testing.T) {
	bomb := append(compress(inflate.Zstd, corpusFile(t, "perfdata/lpd-sleep.data")),
		bytes.Repeat(compress(inflate.Zstd, make([]byte, 8<<20)), 1000)...)
	if _, err := pipe(bomb, profile.ReadOptions{}); !errors.Is(err, inflate.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestProgressReachesTheEndOfTheFile(t *testing.T) {
	content := compress(inflate.Gzip, corpusFile(t, "perfdata/quipper-throttle-3.8.data"))
	var done, total int64
	_, err := load.Read(bytes.NewReader(content), "input", profile.ReadOptions{Progress: func(d, t int64) { done, total = d, t }})
	if err != nil || done != int64(len(content)) || total != done {
		t.Errorf("got %d of %d, want %d; %v", done, total, len(content), err)
	}
}
