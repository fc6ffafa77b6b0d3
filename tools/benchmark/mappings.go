package main

import (
	"fmt"
	"os"

	"github.com/proflens/proflens/internal/perf/perfevent"
	"github.com/proflens/proflens/internal/perf/perffile"
)

func init() { suites["mappings"] = topOnMoreMappings }

func topOnMoreMappings(s *session) {
	for _, c := range []struct{ mappings, forks int }{{200_000, 0}, {20_000, 200_000}} {
		top := func(part int) command {
			return s.ours("top", "--by", "dso", s.forkingRecording(fmt.Sprint(part, ".data"), c.mappings/part, c.forks/part))
		}
		costs := s.costs(3, top(10), top(1))
		slower := costs[1].seconds / costs[0].seconds
		figure(fmt.Sprintf("%d mappings and %d forks, over a tenth", c.mappings, c.forks),
			fmt.Sprintf("%.1f× (%.2f s, %.0f MB)", slower, costs[1].seconds, costs[1].megabytes), "≤ 10×", slower <= 10)
	}
}

// forkingRecording maps files in descending order, as mmap does. Each child then maps one more, and is sampled.
func (s *session) forkingRecording(name string, mappings, forks int) string {
	const parent, highest = 100, 0x7f00_0000_0000
	attr := perfevent.Attr{Type: perfevent.EventSoftware, Period: 250_000, Flags: perfevent.FlagSampleIDAll,
		SampleType: perfevent.SampleIP | perfevent.SampleTID | perfevent.SampleTime}
	file, format := must(os.Create(s.path(name))), perfevent.NewFormat(attr, perfevent.LittleEndian)
	defer file.Close()
	w, clock := must(perffile.NewWriter(file, perffile.Description{Events: []perffile.Event{{Name: "cpu-clock", Attr: attr}}})), uint64(0)
	origin := func(pid int32) perfevent.Origin {
		clock++
		return perfevent.Origin{PID: pid, TID: pid, Time: clock}
	}
	mmap := func(pid int32, start uint64) {
		must(w.Write(format.AppendMmap(nil, &perfevent.Mmap{Origin: origin(pid), Misc: perfevent.MiscUser, PID: pid, TID: pid,
			Start: start, Length: 4096, Path: "/absent/lib.so"})))
	}
	for i := range uint64(mappings) {
		mmap(parent, highest-8192*i)
	}
	for pid := int32(parent); pid <= parent+int32(forks); pid++ {
		if pid != parent {
			must(w.Write(format.AppendTask(nil, perfevent.TypeFork,
				&perfevent.Task{Origin: origin(pid), PID: pid, TID: pid, ParentPID: parent, ParentTID: parent})))
			mmap(pid, 1<<28)
		}
		must(w.Write(format.AppendSample(nil, &perfevent.Sample{Origin: origin(pid), Misc: perfevent.MiscUser, IP: highest})))
	}
	check(w.Close())
	return file.Name()
}
