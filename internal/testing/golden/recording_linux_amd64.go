package golden

import (
	"debug/elf"
	"os"
	"slices"
	"testing"

	"github.com/proflens/proflens/internal/perf/perfevent"
	"github.com/proflens/proflens/internal/perf/perffile"
)

// sampling says how to draw a recording from an execution.
type sampling struct {
	period                      int // in instructions
	callChains, branches, rough bool
}

const (
	branchDepth = 16
	recordedPID = 4242
)

// A recording is a perf.data file that is being written.
type recording struct {
	*perffile.Writer
	format  *perfevent.Format
	records []byte
	time    uint64
}

func (e *execution) record(t testing.TB, path string, how sampling) {
	t.Helper()
	file, err := os.Create(path)
	check(t, err)
	defer file.Close()
	r := startRecording(t, file, how)
	r.records = r.format.AppendComm(nil, &perfevent.Comm{Origin: r.origin(), PID: recordedPID, TID: recordedPID, Name: "prog", Exec: true})
	r.mapBinary(t, e.binary, e.path)

	var callers []uint64
	var branches []perfevent.Branch
	for i, address := range e.addresses[:len(e.addresses)-1] {
		if i%how.period == how.period-1 {
			r.sample(perfevent.Sample{Misc: perfevent.MiscUser, IP: address, Branches: branches,
				Callchain: append([]uint64{perfevent.ContextUser, address}, callers...)})
		}
		ran, target := e.code[address], e.addresses[i+1]
		if target != ran.next {
			branches = slices.Insert(branches, 0, perfevent.Branch{From: address, To: target, Flags: perfevent.BranchPredicted})
			branches = branches[:min(len(branches), branchDepth)]
		}
		switch ran.mnemonic {
		case "callq":
			callers = slices.Insert(callers, 0, ran.next)
		case "retq":
			callers = callers[1:]
		}
	}
	if how.rough {
		r.addTrouble()
	}
	_, err = r.Write(r.records)
	check(t, err)
	check(t, r.FinishRound())
	check(t, r.Close())
}

func startRecording(t testing.TB, file *os.File, how sampling) *recording {
	attr := perfevent.Attr{Type: perfevent.EventSoftware, Period: 1000, Flags: perfevent.FlagSampleIDAll,
		SampleType: perfevent.SampleIP | perfevent.SampleTID | perfevent.SampleTime | perfevent.SamplePeriod}
	description := perffile.Description{
		Command: []string{"proflens", "record", "prog"},
		Host:    perffile.Host{Name: "box", Arch: "x86_64", Release: "6.1.0", CPUs: 2},
	}
	if how.callChains {
		attr.SampleType |= perfevent.SampleCallchain
	}
	if how.branches {
		attr.SampleType |= perfevent.SampleBranchStack
		attr.BranchSampleType = perfevent.BranchAny | perfevent.BranchUser
		description.BranchSource = "hardware"
	}
	description.Events = []perffile.Event{{Name: "cpu-clock", Attr: attr, IDs: []uint64{1}}}
	writer, err := perffile.NewWriter(file, description)
	check(t, err)
	return &recording{Writer: writer, format: perfevent.NewFormat(attr, perfevent.LittleEndian)}
}

func (r *recording) origin() perfevent.Origin {
	r.time += 1e6
	return perfevent.Origin{PID: recordedPID, TID: recordedPID, Time: r.time, ID: 1}
}

func (r *recording) sample(s perfevent.Sample) {
	s.Origin, s.Period = r.origin(), 1000
	r.records = r.format.AppendSample(r.records, &s)
}

func (r *recording) mmap(path string, start, length, offset uint64) {
	const readAndExecute = 5
	r.records = r.format.AppendMmap(r.records, &perfevent.Mmap{Origin: r.origin(), Misc: perfevent.MiscUser,
		PID: recordedPID, TID: recordedPID, Start: start, Length: length, Offset: offset, Prot: readAndExecute, Path: path})
}

func (r *recording) mapBinary(t testing.TB, binary, path string) {
	file, err := elf.Open(binary)
	check(t, err)
	defer file.Close()
	const page, noteHeader = 4096, 16
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_LOAD && segment.Flags&elf.PF_X != 0 {
			lead := segment.Vaddr % page
			r.mmap(path, segment.Vaddr-lead, (lead+segment.Memsz+page-1)/page*page, segment.Off-lead)
		}
	}
	note, err := file.Section(".note.gnu.build-id").Data()
	check(t, err)
	r.AddBuildID(perffile.BuildID{Path: path, ID: note[noteHeader:]})
}

// addTrouble adds what a reader has to warn of.
func (r *recording) addTrouble() {
	const library, jit, unmapped, kernel = 0x7f0000000000, 0x7f1000000000, 0x7f2000000000, 0xffffffff81000000
	r.mmap("/absent/libgone.so", library, 0x4000, 0)
	r.AddBuildID(perffile.BuildID{Path: "/absent/libgone.so", ID: slices.Repeat([]byte{0x60}, 20)})
	r.mmap("//anon", jit, 0x4000, 0)
	for i := range uint64(12) {
		for _, start := range []uint64{library, jit, unmapped} {
			r.sample(perfevent.Sample{Misc: perfevent.MiscUser, IP: start + 0x100*(i%2)})
		}
		r.sample(perfevent.Sample{Misc: perfevent.MiscKernel, IP: kernel + 0x100*(i%2)})
	}
	r.records = r.format.AppendLost(r.records, &perfevent.Lost{Origin: r.origin(), Count: 40})
}
