package perffile_test

import (
	"encoding/binary"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/proflens/proflens/internal/perf/perfevent"
	"github.com/proflens/proflens/internal/perf/perffile"
	"github.com/proflens/proflens/internal/testing/testenv"
)

func TestPerfReadsWhatIsWritten(t *testing.T) {
	perf := testenv.Tool(t, "perf")
	file, err := os.Create(filepath.Join(t.TempDir(), "perf.data"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	expect := func(want string, args ...string) {
		t.Helper()
		cmd := exec.Command(perf, append(args, "-i", file.Name())...)
		cmd.Env = append(os.Environ(), "HOME="+t.TempDir())
		var stderr strings.Builder
		cmd.Stderr = &stderr
		out, err := cmd.Output()
		if err != nil || stderr.Len() > 0 || !strings.Contains(strings.Join(strings.Fields(string(out)), " "), want) {
			t.Errorf("%s: %v, want %q in\n%s%s", cmd, err, want, out, &stderr)
		}
	}

	attr := perfevent.Attr{Type: perfevent.EventSoftware, Period: 1000, Flags: perfevent.FlagSampleIDAll | perfevent.FlagExcludeKernel,
		BranchSampleType: perfevent.BranchAny | perfevent.BranchUser,
		SampleType: perfevent.SampleIdentifier | perfevent.SampleIP | perfevent.SampleTID | perfevent.SampleTime |
			perfevent.SamplePeriod | perfevent.SampleBranchStack}
	w, err := perffile.NewWriter(file, perffile.Description{
		Events: []perffile.Event{{Name: "ticks", Attr: attr, IDs: []uint64{7}}}, Command: []string{"proflens", "record"},
		Host: perffile.Host{Name: "box", Arch: "x86_64", Release: "6.1", CPUs: 2}, BranchSource: "software"})
	if err != nil {
		t.Fatal(err)
	}
	format, origin := perfevent.NewFormat(attr, perfevent.LittleEndian), perfevent.Origin{PID: 5, TID: 5, Time: 1, ID: 7}
	id := perfevent.FileID{Major: 8, Inode: 12}
	b := format.AppendComm(nil, &perfevent.Comm{Origin: origin, PID: 5, TID: 5, Name: "prog", Exec: true})
	b = format.AppendMmap(b, &perfevent.Mmap{Origin: origin, Misc: perfevent.MiscUser, PID: 5, TID: 5,
		Start: 0x1000, Length: 0x1000, File: id, Prot: 5, Path: "/absent/prog"})
	b = format.AppendSample(b, &perfevent.Sample{Origin: origin, Misc: perfevent.MiscUser, IP: 0x1010, Period: 33,
		Branches: []perfevent.Branch{{From: 0x1020, To: 0x1008, Flags: perfevent.BranchPredicted}}})
	noted := w.NoteFile(perffile.FileNote{Path: "/absent/prog", Major: 8, Inode: 12, BuildID: "abcd"})
	_, written := w.Write(b)
	if err := errors.Join(noted, written, w.FinishRound(), w.Flush()); err != nil {
		t.Fatal(err)
	}
	expect("prog 5 33 1010 (/absent/prog) 0x1020(/absent/prog)/0x1008(/absent/prog)/P", "script", "-F", "comm,pid,period,ip,dso,brstack")

	w.AddBuildID(perffile.BuildID{Path: "/absent/prog", ID: []byte{0xab, 0xcd}})
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	expect("abcd /absent/prog", "buildid-list")
	expect("ticks", "evlist")
	expect("hostname : box", "report", "--header-only")
	expect("100.00% prog", "report", "--stdio", "--no-branch-stack", "--sort", "dso")
}

// A smallDisk is a file that cannot grow past its capacity.
type smallDisk []byte

func (d *smallDisk) WriteAt(p []byte, offset int64) (int, error) {
	n := copy((*d)[offset:cap(*d)], p)
	*d = (*d)[:max(len(*d), int(offset)+n)]
	if n < len(p) {
		return n, syscall.ENOSPC
	}
	return n, nil
}

func TestOnAFullDiskTheHeaderCoversEveryWholeRecord(t *testing.T) {
	disk := make(smallDisk, 0, 1001)
	w, err := perffile.NewWriter(&disk, perffile.Description{Events: []perffile.Event{{Name: "ticks"}}})
	if err != nil {
		t.Fatal(err)
	}
	for range 200 {
		_ = w.FinishRound()
	}
	if err := w.Close(); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("got %v", err)
	}
	if end := binary.LittleEndian.Uint64(disk[40:]) + binary.LittleEndian.Uint64(disk[48:]); end != 1000 {
		t.Errorf("the records end at %d", end)
	}
}
