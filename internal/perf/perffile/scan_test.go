package perffile

import (
	"bytes"
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/zstd"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/perf/perfevent"
	"github.com/proflens/proflens/internal/testing/testenv"
	"github.com/proflens/proflens/internal/warn"
)

const sampleSize = 16

var (
	ticks     = perfevent.Attr{Type: perfevent.EventSoftware, Period: 1, SampleType: perfevent.SampleIP}
	described = Description{Events: []Event{{Name: "ticks", Attr: ticks}}, Command: []string{"proflens", "record"},
		Host: Host{Name: "box", Release: "6.1", Arch: "x86_64", CPU: "Z80", CPUs: 2}, BranchSource: "software"}
	buildID  = BuildID{Path: "/bin/prog", ID: []byte{0xab, 0xcd}}
	fileNote = FileNote{Path: "/bin/prog", Inode: 12, BuildID: "abcd"}
)

func record(t perfevent.Type, content []byte) []byte {
	return perfevent.EndRecord(append(perfevent.BeginRecord(nil, t, 0), content...), 0)
}

func samples(ips ...uint64) (b []byte) {
	for _, ip := range ips {
		b = append(b, record(perfevent.TypeSample, perfevent.AppendWords(nil, ip))...)
	}
	return b
}

// written returns a recording as it stands before Close, and after.
func written(t *testing.T, records []byte) (flushed, closed []byte) {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	file, err := os.Create(filepath.Join(t.TempDir(), "perf.data"))
	must(err)
	defer file.Close()
	w, err := NewWriter(file, described)
	must(err)
	must(w.NoteFile(fileNote))
	w.AddBuildID(buildID)
	_, err = w.Write(records)
	must(err)
	must(w.Flush())
	flushed, err = os.ReadFile(file.Name())
	must(err)
	must(w.Close())
	closed, err = os.ReadFile(file.Name())
	must(err)
	return flushed, closed
}

func piped(records ...[]byte) []byte {
	header := perfevent.AppendWords([]byte(magic), pipeHeaderSize)
	return slices.Concat(header, record(typeAttr, ticks.Append(nil)), slices.Concat(records...))
}

func scan(r io.Reader) (f *File, ips []uint64, err error) {
	f = new(File)
	err = Scan(r, f, Visitor{Record: func(_ perfevent.Type, record []byte) error {
		ips = append(ips, f.Order.Uint64(record[perfevent.HeaderSize:]))
		return nil
	}})
	return f, ips, err
}

// expect reads content as a file and as a slow pipe.
func expect(t *testing.T, content []byte, want []uint64, warnings ...diagnostic.Diagnostic) (f *File) {
	t.Helper()
	for _, r := range []io.Reader{bytes.NewReader(content), iotest.HalfReader(bytes.NewReader(content))} {
		got, ips, err := scan(r)
		sameCode := func(a, b diagnostic.Diagnostic) bool { return a.Code == b.Code }
		if err != nil || !slices.Equal(ips, want) || !slices.EqualFunc(got.Diagnostics, warnings, sameCode) {
			t.Fatalf("%d bytes from a %T: got %v, %v, %v; want %v, %v", len(content), r, ips, got.Diagnostics, err, want, warnings)
		}
		f = got
	}
	return f
}

func TestWhatIsWrittenIsRead(t *testing.T) {
	_, closed := written(t, samples(1, 2))
	f := expect(t, closed, []uint64{1, 2})
	got, want := []any{f.Description, f.BuildIDs, f.Notes}, []any{described, []BuildID{buildID}, []FileNote{fileNote}}
	if !reflect.DeepEqual(got, want) || f.Ended.IsZero() {
		t.Errorf("got %+v, ended at %v; want %+v", got, f.Ended, want)
	}
}

func TestAKilledRecorderLosesNoRecord(t *testing.T) {
	flushed, _ := written(t, samples(1))
	f := expect(t, append(flushed, samples(2)...), []uint64{1, 2}, warn.RecordingUnfinished.New(0))
	if f.Host != described.Host || f.Events[0].Name != "ticks" {
		t.Errorf("got %+v", f.Description)
	}
}

func TestEveryCutIsAnErrorOrAWarning(t *testing.T) {
	ips := []uint64{1, 2, 3}
	flushed, closed := written(t, samples(ips...))
	dataAt := int(binary.LittleEndian.Uint64(closed[40:]))
	dataEnd, first := dataAt+int(binary.LittleEndian.Uint64(closed[48:])), len(flushed)-len(ips)*sampleSize
	for size := range closed {
		switch {
		case size < dataAt:
			if _, _, err := scan(bytes.NewReader(closed[:size])); err == nil || !strings.HasPrefix(err.Error(), "offset ") {
				t.Fatalf("%d bytes: got %v", size, err)
			}
		case size < dataEnd:
			expect(t, closed[:size], ips[:min(max(size-first, 0)/sampleSize, len(ips))], warn.RecordingCutShort.New(0))
		default:
			expect(t, closed[:size], ips, warn.FeaturesCutShort.New(0))
		}
	}
}

func TestFeaturesInAPipe(t *testing.T) {
	feature := func(number uint64, content []byte) []byte {
		return record(typeFeature, append(perfevent.AppendWords(nil, number), content...))
	}
	f := expect(t, piped(feature(featureHostname, appendText(nil, "box")), samples(1)), []uint64{1})
	if f.Host.Name != "box" || f.Events[0].Name != "cpu-clock" {
		t.Errorf("got %+v", f.Description)
	}
	expect(t, piped(feature(featureArch, appendCounts(nil, 99)), samples(1)), []uint64{1}, warn.FeatureDamaged.New(0))
	expect(t, piped(feature(100, nil), samples(1)), []uint64{1}, warn.UnknownFeatures.New("", ""))
	expect(t, piped(record(200, nil), samples(1)), []uint64{1}, warn.UnknownRecords.New("", ""))
}

func TestCompressedRecords(t *testing.T) {
	encoder, err := zstd.NewWriter(nil)
	if err != nil {
		t.Fatal(err)
	}
	packed := encoder.EncodeAll(samples(1, 2, 3), nil)
	sized := func(b []byte) []byte {
		return record(typeCompressed2, perfevent.AppendString(perfevent.AppendWords(nil, uint64(len(b))), string(b)))
	}
	for cut := 1; cut < len(packed); cut++ {
		expect(t, piped(record(typeCompressed, packed[:cut]), sized(packed[cut:]), samples(4)), []uint64{1, 2, 3, 4})
	}
	for want, content := range map[string][]byte{
		"limit of one level": encoder.EncodeAll(record(typeCompressed, packed), nil),
		"damaged":            []byte("this is no zstd stream"),
	} {
		if _, _, err := scan(bytes.NewReader(piped(record(typeCompressed, content)))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestBranchCountersOfOneEventAreInAllOfItsGroup(t *testing.T) {
	content, err := os.ReadFile(testenv.Shared(t, "corpus", "perfdata", "quipper-group_desc-4.14.data"))
	if err != nil {
		t.Fatal(err)
	}
	const branchSampleTypeAt = 72
	attrSize, attrsAt := binary.LittleEndian.Uint64(content[16:]), binary.LittleEndian.Uint64(content[24:])
	binary.LittleEndian.PutUint64(content[attrsAt+attrSize+branchSampleTypeAt:], perfevent.BranchCounters)
	var f File
	var ofLeader []uint64
	visit := Visitor{NeedsFeatures: func() bool { return true }, Record: func(perfevent.Type, []byte) error {
		ofLeader = append(ofLeader, f.Formats[0].Attr.BranchSampleType)
		return nil
	}}
	err = Scan(bytes.NewReader(content), &f, visit)
	if err != nil || !slices.Equal(slices.Compact(ofLeader), []uint64{perfevent.BranchCounters}) {
		t.Errorf("got %#x, %v", ofLeader, err)
	}
}
