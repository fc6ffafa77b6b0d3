package record

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/internal/perf/perfevent"
	"github.com/proflens/proflens/internal/perf/perffile"
	"github.com/proflens/proflens/internal/perf/pmu"
	"github.com/proflens/proflens/internal/perf/proc"
	"github.com/proflens/proflens/internal/testing/pmutest"
	"github.com/proflens/proflens/internal/testing/testenv"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/load"
)

func planned(t *testing.T, machine pmu.Machine, options Options) []pmu.Event {
	t.Helper()
	r := &run{Options: options, machine: machine, callGraph: options.chooseCallGraph()}
	filter, err := r.branchFilter()
	if err != nil {
		t.Fatal(err)
	}
	r.filter = filter
	events, err := r.plan(options.Events)
	if err != nil {
		t.Fatal(err)
	}
	return events
}

// sameRequest compares what decides which samples are taken and what they hold.
func sameRequest(t *testing.T, got, want perfevent.Attr) {
	t.Helper()
	for _, attr := range []*perfevent.Attr{&got, &want} {
		flags := uint64(pmutest.ModifierBits&^unix.PerfBitExcludeGuest | unix.PerfBitFreq | unix.PerfBitEnableOnExec |
			unix.PerfBitSampleIDAll)
		attr.Flags, attr.ReadFormat, attr.ClockID = attr.Flags&flags, 0, 0
	}
	if got != want {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestAttributesAreThoseThatPerfAsksFor(t *testing.T) {
	machine := pmutest.Intel(t, 0x8c)
	cycles := []string{"cycles:u"}
	cases := map[string]Options{
		"-b -e cpu/event=0xc4,umask=0x20/pp -F 4000":            {Branches: true, Frequency: 4000},
		"-b -e cpu/event=0xc4,umask=0x20/pp -c 400009":          {Branches: true},
		"-j any,u -e br_inst_retired.near_taken:upp -c 1000003": {BranchFilter: "any,u", Period: 1000003},
		"-b -g -e cycles:u -F 999":                              {Branches: true, CallGraph: FramePointers, Events: cycles, Frequency: 999},
	}
	for _, filter := range []string{"any,u", "any_call,k", "any_ret,ind_call", "cond,ind_jmp,call", "any,save_type",
		"in_tx,no_tx,abort_tx,stack"} {
		cases["-e cycles:u -F 4000 -j "+filter] = Options{Events: cycles, BranchFilter: filter, Frequency: 4000}
	}
	for args, options := range cases {
		t.Run(args, func(t *testing.T) {
			t.Parallel()
			want := pmutest.PerfAttr(t, machine, strings.Fields(args)...)
			sameRequest(t, storedAttr(&planned(t, machine, options)[0].Attr), storedAttr(&want))
		})
	}
}

// readCorpus returns the first attribute of a recording, and its records.
func readCorpus(t *testing.T, name string) (perfevent.Attr, []byte) {
	t.Helper()
	file, err := os.ReadFile(testenv.Shared(t, "corpus", "perfdata", name+".data"))
	if err != nil {
		t.Fatal(err)
	}
	word := func(offset int) uint64 { return perfevent.LittleEndian.Uint64(file[offset:]) }
	return perfevent.DecodeAttr(file[word(24):][:word(16)-16], perfevent.LittleEndian), file[word(40):][:word(48)]
}

func TestAttributesAreThoseOfRealRecordings(t *testing.T) {
	for name, c := range map[string]struct {
		machine pmu.Machine
		options Options
	}{
		"autofdo-test-lbr":           {pmutest.Intel(t, 44), Options{Period: 500000}},
		"quipper-branch_stack_spec":  {pmutest.AMD(t, false), Options{Period: 50}},
		"autofdo-propeller_sample_1": {pmutest.Intel(t, 85), Options{Events: []string{"cycles:u"}}},
		"quipper-branch-4.14":        {pmutest.Intel(t, 78), Options{Events: []string{"cycles:P"}}},
		"quipper-callgraph_and_branch-3.8": {pmutest.Intel(t, 42), Options{Events: []string{"cycles"}, AllCPUs: true,
			CallGraph: FramePointers}},
	} {
		t.Run(name, func(t *testing.T) {
			want, _ := readCorpus(t, name)
			want.Config &= 0xffff // libpfm adds the bits that the kernel sets anyway
			c.options.Branches = true
			if c.options.Period == 0 {
				c.options.Frequency = DefaultFrequency
			}
			sameRequest(t, storedAttr(&planned(t, c.machine, c.options)[0].Attr), want)
		})
	}
}

func TestHybridCPUsOpenEachPMUAndBRSGetsAPeriod(t *testing.T) {
	for _, options := range []Options{{Branches: true}, {}} {
		events := planned(t, pmutest.Hybrid(t, 0x97), options)
		if len(events) != 2 || slices.Equal(events[0].CPUs, events[1].CPUs) || events[1].Attr.Sample_type&unix.PERF_SAMPLE_IDENTIFIER == 0 {
			t.Errorf("got %+v", events)
		}
	}
	if attr := planned(t, pmutest.AMD(t, true), Options{Branches: true})[0].Attr; attr.Bits&unix.PerfBitFreq != 0 || attr.Sample <= 16 {
		t.Errorf("got %+v", attr)
	}
}

func TestAnEventThatOneKindOfCoreLacksIsSampledOnTheRest(t *testing.T) {
	machine := pmutest.BigLittle(t)
	// An event that a core has no name for is left with no code.
	probe := func(event pmu.Event) error {
		if event.Attr.Config == 0 || event.Attr.Config == 0x99 {
			return pmu.NoBranchRecords()
		}
		return nil
	}
	for list, want := range map[string]string{
		"stall:u,cs": "armv8_cortex_a76/stall/u cs ", "stall,r99": "", "stall,armv8_cortex_a55/event=0x99/": "",
	} {
		r := &run{machine: machine}
		events, err := r.keepSupported(planned(t, machine, Options{Events: []string{list}}), probe)
		var got string
		for _, event := range events {
			got += event.Name + " "
		}
		if got != want || (err != nil) != (want == "") || err == nil && !warn.CoreLacksEvent.In(r.result.Diagnostics) {
			t.Errorf("%s: got %q, %v, %v", list, got, err, r.result.Diagnostics)
		}
	}
}

func TestBranchStacksGetAPrimePeriodWhereTheRateIsKnown(t *testing.T) {
	intel, hybrid := pmutest.Intel(t, 0x8c), pmutest.Hybrid(t, 0x97)
	for _, c := range []struct {
		machine       pmu.Machine
		event, filter string
		period        uint64
	}{
		{intel, "", "any", 400_009}, {hybrid, "", "any,u", 400_009}, {pmutest.AMD(t, false), "", "any", 400_009},
		{pmutest.Arm(t), "", "any", 400_009}, {pmutest.Intel(t, 1), "", "any", 1_000_003}, {hybrid, "cycles:u", "any", 1_000_003},
		{intel, "r20c4:upp", "any", 400_009}, {intel, "cycles/period=77/", "any", 77},
		{intel, "branch-misses", "any", 0}, {intel, "cycles", "stack,any_call", 0}, {intel, "cycles", "", 0},
	} {
		for _, event := range planned(t, c.machine, Options{Events: strings.Fields(c.event), BranchFilter: c.filter}) {
			if fixed := event.Attr.Bits&unix.PerfBitFreq == 0; fixed != (c.period != 0) || fixed && event.Attr.Sample != c.period {
				t.Errorf("-e %q -j %q: got %+v, want a period of %d", c.event, c.filter, event, c.period)
			}
		}
	}
}

func TestAllCPUsOpensAnEventOnEachWithoutSampling(t *testing.T) {
	r := &run{Options: Options{AllCPUs: true}, machine: pmu.Host}
	events := planned(t, pmu.Host, Options{AllCPUs: true, Events: []string{"cpu-clock"}})
	if attr := events[0].Attr; attr.Bits&(unix.PerfBitInherit|unix.PerfBitDisabled) != 0 || attr.Sample_type&unix.PERF_SAMPLE_CPU == 0 {
		t.Errorf("got %+v", attr)
	}
	events[0].Attr.Bits |= unix.PerfBitDisabled
	s, err := r.openSession(events)
	if err != nil && os.Getuid() != 0 {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	defer s.close()
	var cpus []int
	for _, source := range s.sources {
		if source.event == 0 {
			cpus = append(cpus, source.cpu)
		}
	}
	if !slices.Equal(cpus, pmu.Host.OnlineCPUs()) || len(s.stored()[0].IDs) != 2*len(cpus) {
		t.Errorf("opened %+v", s.sources)
	}
}

// produce writes a record as the kernel does, or reports that there is no room.
func (r *ring) produce(record []byte) bool {
	control, data := r.control(), r.memory[os.Getpagesize():]
	if control.Data_head-control.Data_tail+uint64(len(record)) > uint64(len(data)) {
		return false
	}
	copy(data, record[copy(data[control.Data_head%uint64(len(data)):], record):])
	control.Data_head += uint64(len(record))
	return true
}

// replay passes records through a small ring into a new file.
func replay(t *testing.T, attr perfevent.Attr, records []byte, lends bool) (*recording, string) {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "perf.data"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	events := []perffile.Event{{Name: "event", Attr: attr}}
	writer, err := perffile.NewWriter(file, perffile.Description{Events: events, BranchSource: string(Hardware)})
	if err != nil {
		t.Fatal(err)
	}
	buffer := &ring{memory: make([]byte, os.Getpagesize()+8192), lends: lends}
	buffer.control().Data_head, buffer.control().Data_tail = 1<<64-4096, 1<<64-4096 // the counters wrap too
	reader := &reader{rings: []*ring{buffer}, recording: newRecording(writer, events, "")}
	for record, rest := cutRecord(records); record != nil; record, rest = cutRecord(rest) {
		for perfevent.LittleEndian.Header(record).Type <= perfevent.LastKernelType && !buffer.produce(record) {
			reader.readRound()
		}
	}
	reader.readRound()
	if _, err := reader.recording.close(); err != nil {
		t.Fatal(err)
	}
	return reader.recording, file.Name()
}

func TestRealRecordsPassThroughTheRing(t *testing.T) {
	for i, name := range []string{
		"autofdo-test-lbr", "autofdo-propeller_sample_1", "quipper-branch-4.14", "quipper-branch_stack_spec",
		"quipper-callgraph_and_branch-3.8", "quipper-throttle-3.8",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			attr, records := readCorpus(t, name)
			recording, path := replay(t, attr, records, i%2 == 0)
			original := testenv.Shared(t, "corpus", "perfdata", name+".data")
			want, err := load.File(original, profile.ReadOptions{})
			if err != nil {
				t.Fatal(err)
			}
			if int64(recording.branchEntries) != want.BranchEntries || int64(recording.throttled) != *want.Throttled {
				t.Errorf("counted %d branches and %d throttles, want %d and %d", recording.branchEntries, recording.throttled,
					want.BranchEntries, *want.Throttled)
			}
			script := func(path string) []string {
				fields := "tid,time,ip"
				if want.BranchEntries > 0 {
					fields += ",brstack"
				}
				return slices.Sorted(strings.Lines(testenv.Run(t, "", "perf", "--buildid-dir", t.TempDir(), "script", "-f", "-G", "-i",
					path, "-F", fields)))
			}
			if got := script(path); !slices.Equal(got, script(original)) || len(got) != int(recording.events[0].Samples) {
				t.Errorf("perf sees other samples: %d, where %d were counted", len(got), recording.events[0].Samples)
			}
		})
	}
}

func FuzzParseMapping(f *testing.F) {
	f.Add("7f00-7f80 r-xp 00001000 fe:01 42      /a b/c\\012d (deleted)\n")
	f.Add("7f00-7f80 rwxs 00000000 00:00 0 \n")
	format := perfevent.NewFormat(perfevent.Attr{}, perfevent.LittleEndian)
	f.Fuzz(func(t *testing.T, line string) {
		if mmap, ok := proc.ParseMapping(line, unix.PROT_EXEC); ok {
			if back, err := format.DecodeMmap(format.AppendMmap(nil, &mmap)); err != nil || back.Length == 0 || back.File != mmap.File {
				t.Errorf("got %+v, %v", back, err)
			}
		}
	})
}
