package perfdata_test

import (
	"fmt"
	"testing"

	"github.com/proflens/proflens/internal/perf/perfevent"
	"github.com/proflens/proflens/internal/perf/perffile"
	"github.com/proflens/proflens/profile"
)

const plainFields = perfevent.SampleIP | perfevent.SampleTID | perfevent.SampleTime | perfevent.SamplePeriod

// memoryFile is a file in memory.
type memoryFile []byte

func (f *memoryFile) WriteAt(p []byte, offset int64) (int, error) {
	*f = append(*f, make([]byte, max(0, int(offset)+len(p)-len(*f)))...)
	return copy((*f)[offset:], p), nil
}

// A recording makes a perf.data of one event, record by record.
type recording struct {
	*perffile.Writer
	file   memoryFile
	format *perfevent.Format
}

func newRecording(fields uint64) *recording {
	attr := perfevent.Attr{Type: perfevent.EventSoftware, Period: 1, SampleType: fields,
		Flags: perfevent.FlagSampleIDAll | perfevent.FlagExcludeKernel}
	r := &recording{format: perfevent.NewFormat(attr, perfevent.LittleEndian)}
	description := perffile.Description{Events: []perffile.Event{{Name: "ticks", Attr: attr, IDs: []uint64{1}}},
		Host: perffile.Host{Name: "box"}}
	if fields&perfevent.SampleBranchStack != 0 {
		description.BranchSource = "software"
	}
	r.Writer, _ = perffile.NewWriter(&r.file, description)
	return r
}

// add writes records. A file in memory takes them all.
func (r *recording) add(records []byte) { _, _ = r.Write(records) }

func origin(time uint64, pid int32) perfevent.Origin {
	return perfevent.Origin{PID: pid, TID: pid, Time: time, ID: 1}
}

func (r *recording) mmap(time uint64, pid int32, path string, start, length uint64) {
	r.add(r.format.AppendMmap(nil, &perfevent.Mmap{Origin: origin(time, pid), Misc: perfevent.MiscUser, PID: pid, TID: pid,
		Start: start, Length: length, Prot: 5, Path: path, File: perfevent.FileID{Major: 8, Inode: uint64(len(path))}}))
}

func (r *recording) exec(time uint64, pid int32, name string) {
	r.add(r.format.AppendComm(nil, &perfevent.Comm{Origin: origin(time, pid), PID: pid, TID: pid, Name: name, Exec: true}))
}

func (r *recording) sample(time uint64, pid int32, ip uint64, chain ...uint64) {
	r.add(r.format.AppendSample(nil,
		&perfevent.Sample{Origin: origin(time, pid), Misc: perfevent.MiscUser, IP: ip, Period: 10, Callchain: chain}))
}

func (r *recording) finish() []byte {
	_ = r.Close()
	return r.file
}

// countsByFile counts the samples under "COMM FILE".
func countsByFile(p *profile.Profile) map[string]int64 {
	counts := map[string]int64{}
	for _, s := range p.Samples {
		counts[fmt.Sprint(s.Task.Comm, " ", p.Locations[s.Stack[0]].Mapping.DSO())] += s.Count
	}
	return counts
}

func total(p *profile.Profile) (samples int64) {
	for _, s := range p.Samples {
		samples += s.Count
	}
	return samples
}

func expectCounts(t *testing.T, p *profile.Profile, want string) {
	t.Helper()
	if got := fmt.Sprint(countsByFile(p)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
