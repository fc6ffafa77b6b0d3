package perfdata_test

import (
	"bytes"
	"fmt"
	"log"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"

	"github.com/proflens/proflens/internal/perf/perfevent"
	"github.com/proflens/proflens/internal/perf/perffile"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/perfdata"
)

func ExampleRead() {
	recorded := newRecording(plainFields)
	recorded.mmap(1, 7, "/bin/prog", 0x1000, 0x1000)
	recorded.sample(2, 7, 0x1010)
	recorded.sample(3, 7, 0x1010)

	p, err := perfdata.Read(bytes.NewReader(recorded.finish()), profile.ReadOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for _, s := range p.Samples {
		leaf := p.Locations[s.Stack[0]]
		fmt.Printf("%d samples at %s+%#x\n", s.Count, leaf.Mapping.DSO(), leaf.Mapping.FileOffset(leaf.Address))
	}
	// Output: 2 samples at prog+0x10
}

// A process keeps replacing a library while it hops between processors, whose
// buffers are drained in turn.
func TestSamplesMeetTheMappingsOfTheirTime(t *testing.T) {
	for seed := range uint64(12) {
		random, fields := rand.New(rand.NewPCG(seed, 0)), uint64(plainFields)
		if seed%3 == 0 {
			fields |= perfevent.SampleCallchain
		}
		r, want, library := newRecording(fields), map[string]int64{}, "[unknown]"
		r.exec(0, 7, "prog")
		var buffers [3][]func()
		for time, next := uint64(1), 0; time <= 30_000 || next != 0; time++ {
			cpu := random.IntN(len(buffers))
			if random.IntN(1+int(seed*seed*20)) == 0 {
				library = fmt.Sprint("lib", random.IntN(5))
				path := "/" + library
				buffers[cpu] = append(buffers[cpu], func() { r.mmap(time, 7, path, 0x1000, 0x1000) })
			} else {
				want["prog "+library]++
				buffers[cpu] = append(buffers[cpu], func() { r.sample(time, 7, 0x1000+time%16) })
			}
			if random.IntN(900) == 0 {
				for _, write := range buffers[next] {
					write()
				}
				buffers[next], next = nil, (next+1)%len(buffers)
				if next == 0 && seed%2 == 0 {
					_ = r.FinishRound()
				}
			}
		}
		for _, write := range slices.Concat(buffers[:]...) {
			write()
		}
		p := read(t, r.finish(), profile.ReadOptions{TimeBlocks: seed%4 == 1})
		if diff := cmp.Diff(want, countsByFile(p)); diff != "" || len(p.Warnings) > 0 {
			t.Errorf("seed %d: %q\n%s", seed, p.Warnings, diff)
		}
	}
}

func TestWhatIsWrittenIsRead(t *testing.T) {
	optional := []uint64{perfevent.SampleIdentifier, perfevent.SampleAddr, perfevent.SampleID, perfevent.SampleStreamID,
		perfevent.SampleCPU, perfevent.SampleRaw, perfevent.SampleCallchain, perfevent.SampleBranchStack}
	for choice := range 1 << len(optional) {
		random, fields := rand.New(rand.NewPCG(uint64(choice), 1)), uint64(plainFields)
		for i, field := range optional {
			fields |= field * uint64(choice>>i&1)
		}
		r, want, wantBranches := newRecording(fields), map[string]int64{}, []uint64(nil)
		r.exec(1, 7, "prog")
		for time := range uint64(20) {
			ip, callers := 1+random.Uint64N(3), []uint64{5, 6, 7}[:random.IntN(4)]
			s := perfevent.Sample{Origin: origin(2+time, 7), Misc: perfevent.MiscUser, IP: ip, Period: random.Uint64N(1 << 40),
				Callchain: append([]uint64{perfevent.ContextUser, ip}, callers...),
				Branches:  []perfevent.Branch{{From: random.Uint64(), To: random.Uint64()}}}
			r.add(r.format.AppendSample(nil, &s))
			if fields&perfevent.SampleCallchain == 0 {
				callers = nil
			}
			want[fmt.Sprint("prog", append([]uint64{ip}, callers...))] += int64(s.Period)
			if fields&perfevent.SampleBranchStack != 0 {
				wantBranches = append(wantBranches, s.Branches[0].From, s.Branches[0].To)
				wantBranches = append(wantBranches, callers...)
			}
		}
		got, gotBranches := map[string]int64{}, []uint64(nil)
		p := read(t, r.finish(), profile.ReadOptions{Branches: func(s *profile.BranchStack) {
			gotBranches = append(gotBranches, s.Branches[0].From.Virtual, s.Branches[0].To.Virtual)
			for _, caller := range s.Callers {
				gotBranches = append(gotBranches, caller.Virtual)
			}
		}})
		for _, s := range p.Samples {
			var stack []uint64
			for depth, i := range s.Stack {
				stack = append(stack, p.Locations[i].Address)
				if p.Locations[i].Return != (depth > 0) {
					t.Fatalf("fields %#x: frame %d is %+v", fields, depth, p.Locations[i])
				}
			}
			got[fmt.Sprint(s.Task.Comm, stack)] += s.Value
		}
		if !maps.Equal(got, want) || !slices.Equal(gotBranches, wantBranches) ||
			(p.BranchSource == profile.SoftwareBranches) != (wantBranches != nil) ||
			p.Events[0].Name != "ticks" || p.Host.Name != "box" || p.RecordedBy.IsZero() || len(p.Warnings) > 0 {
			t.Fatalf("fields %#x: got %v, want %v in %+v", fields, got, want, p)
		}
	}
}

func TestForkInheritsAndExecForgets(t *testing.T) {
	r := newRecording(plainFields)
	r.exec(1, 7, "shell")
	r.mmap(2, 7, "/bin/sh", 0x1000, 0x1000)
	r.add(r.format.AppendTask(nil, perfevent.TypeFork, &perfevent.Task{Origin: origin(3, 7), PID: 8, TID: 8, ParentPID: 7, ParentTID: 7}))
	r.mmap(4, 7, "/lib/later", 0x1000, 0x1000)
	r.sample(5, 8, 0x1000)
	r.sample(5, 7, 0x1000)
	r.exec(6, 8, "child")
	r.sample(7, 8, 0x1000)
	expectCounts(t, read(t, r.finish(), profile.ReadOptions{}), "map[child [unknown]:1 shell later:1 shell sh:1]")
}

func TestWithoutTimestampsAReusedAddressIsInDoubt(t *testing.T) {
	r := newRecording(plainFields &^ perfevent.SampleTime)
	r.mmap(0, 7, "/bin/prog", 0x9000, 0x1000)
	r.mmap(0, 7, "/lib/first", 0x1000, 0x1000)
	r.sample(0, 7, 0x1000)
	r.sample(0, 7, 0x9000)
	r.mmap(0, 7, "/lib/second", 0x1000, 0x1000)
	content := r.finish()
	p := read(t, content, profile.ReadOptions{})
	if contested, sole := p.Locations[0].Mapping, p.Locations[1].Mapping; !strings.Contains(contested.Doubt, "/lib/second") ||
		sole.Doubt != "" {
		t.Errorf("got %+v and %+v", contested, sole)
	}
	if _, err := perfdata.Read(bytes.NewReader(content), profile.ReadOptions{Time: "1,2"}); !strings.Contains(fmt.Sprint(err),
		"no timestamps") {
		t.Errorf("--time gave %v", err)
	}
}

func TestNotesIdentifyEachVersionOfAFile(t *testing.T) {
	r := newRecording(plainFields)
	r.mmap(10, 7, "/prog", 0x1000, 0x2000)
	r.mmap(11, 7, "//anon", 0x1000, 0x1000)
	r.mmap(30, 8, "/prog", 0x1000, 0x2000)
	r.mmap(30, 9, "/unnoted", 0x1000, 0x2000)
	for pid := range int32(3) {
		r.sample(40, 7+pid, 0x2000)
	}
	_ = r.NoteFile(perffile.FileNote{Path: "/prog", Major: 8, Inode: 5, Since: 10, BuildID: "aa", Fingerprint: "one"})
	_ = r.NoteFile(perffile.FileNote{Path: "/prog", Major: 8, Inode: 5, Since: 30, BuildID: "bb", Fingerprint: "two"})
	r.AddBuildID(perffile.BuildID{Path: "/prog", ID: []byte{0xbb}})
	r.AddBuildID(perffile.BuildID{Path: "/unnoted", ID: []byte{0xcc}})
	var got []string
	for _, l := range read(t, r.finish(), profile.ReadOptions{}).Locations {
		got = append(got, fmt.Sprint(l.Mapping.BuildID, " ", l.Mapping.Fingerprint, " ", l.Mapping.BuildIDAtMap, " ", l.Mapping.Age))
	}
	if want := []string{"aa one true 30ns", "bb two true 10ns", "cc  false 10ns"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTimeSelectsAndDivides(t *testing.T) {
	const millisecond = 1_000_000
	r := newRecording(plainFields)
	for i := range uint64(1001) {
		r.sample((5000+(i+500)%1001)*millisecond, 7, 0x1000) // the later half comes first
	}
	content := r.finish()
	for selection, want := range map[string]int64{"5.1,5.2": 101, ",5.009": 10, "5.0,5.001 5.999,": 4, "10%/2": 100, "0%-10%,90%-100%": 201,
		"100%": 1001} {
		p, err := perfdata.Read(iotest.HalfReader(bytes.NewReader(content)), profile.ReadOptions{Time: selection})
		if err != nil || total(p) != want {
			t.Errorf("--time %s: want %d samples, got %+v, %v", selection, want, p, err)
		}
	}
	for _, selection := range []string{"soon", "2,1", "10%/11", "10%/0", "30%-10%", "1,2%"} {
		if _, err := perfdata.Read(bytes.NewReader(content), profile.ReadOptions{Time: selection}); !strings.Contains(fmt.Sprint(err),
			"--time") {
			t.Errorf("--time %s gave %v", selection, err)
		}
	}

	blocks := read(t, content, profile.ReadOptions{TimeBlocks: true}).Samples
	slices.SortFunc(blocks, func(a, b profile.Sample) int { return a.Block - b.Block })
	for i, s := range blocks {
		uneven := i > 0 && i < len(blocks)-1 && max(s.Count-blocks[1].Count, blocks[1].Count-s.Count) > 1
		if s.Block != i || uneven || len(blocks) < profile.MaxBlocks/2 || len(blocks) > profile.MaxBlocks {
			t.Fatalf("block %d of %d is %+v", i, len(blocks), s)
		}
	}
}

func TestRepeatedSamplesCostNoAllocation(t *testing.T) {
	allocations := func(samples uint64) float64 {
		r := newRecording(plainFields | perfevent.SampleCallchain)
		for i := range samples {
			if r.sample(1+i, 7, 1+i%50, perfevent.ContextUser, 1+i%50, 99); i%1000 == 0 {
				_ = r.FinishRound()
			}
		}
		content := r.finish()
		return testing.AllocsPerRun(1, func() { read(t, content, profile.ReadOptions{}) })
	}
	if few, many := allocations(20_000), allocations(200_000); many > few+20 {
		t.Errorf("%v allocations grew to %v", few, many)
	}
}

func TestNoSampleIsLostAmongManyStacks(t *testing.T) {
	const stacks, samples = 50_000, 200_000
	random, r, want := rand.New(rand.NewPCG(1, 2)), newRecording(plainFields|perfevent.SampleCallchain), map[uint64]int64{}
	for i := range uint64(samples) {
		caller := 2 + random.Uint64N(stacks)
		r.sample(1+i, 7, 1, perfevent.ContextUser, 1, caller)
		want[caller]++
	}
	content := r.finish()
	for _, blocks := range []bool{false, true} {
		p, got := read(t, content, profile.ReadOptions{TimeBlocks: blocks}), map[uint64]int64{}
		for _, s := range p.Samples {
			got[p.Locations[s.Stack[1]].Address] += s.Count
		}
		if !maps.Equal(got, want) {
			t.Errorf("blocks %v: the counts differ, and add up to %d of %d", blocks, total(p), samples)
		}
	}
}

func TestSymbolsThatSimpleperfStored(t *testing.T) {
	for name, want := range map[string]string{"simpleperf-symbols.data": "map[_Z5func2ii:360 main:572]",
		"simpleperf-lbr.data": "map[main:19]"} {
		p, counts := read(t, corpusFile(t, name), profile.ReadOptions{}), map[string]int64{}
		for _, s := range p.Samples {
			if symbol := p.Locations[s.Stack[0]].Symbol; symbol != nil {
				counts[symbol.Name] += s.Count
			}
		}
		if fmt.Sprint(counts) != want {
			t.Errorf("%s: got %v, want %s", name, counts, want)
		}
	}
}
