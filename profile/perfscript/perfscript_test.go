package perfscript_test

import (
	"bytes"
	"fmt"
	"log"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/proflens/proflens/internal/testing/testenv"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/perfdata"
	"github.com/proflens/proflens/profile/perfscript"
)

func ExampleRead() {
	p, err := perfscript.Read(strings.NewReader(`prog 7 12.000250: 250000 cpu-clock:
	    1130 hot+0x10 (/bin/prog)
	    1180 main+0x20 (/bin/prog)
`), profile.ReadOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for _, i := range p.Samples[0].Stack {
		fmt.Println(p.Locations[i].Symbol.Name)
	}
	// Output:
	// hot
	// main
}

// summary writes each sample as EVENT TASK VALUE, and then FILE@ADDRESS:NAME for each frame.
func summary(p *profile.Profile) string {
	var b strings.Builder
	for _, s := range p.Samples {
		fmt.Fprint(&b, p.Events[s.Event].Name, " ", s.Task, " ", s.Value)
		for _, i := range s.Stack {
			l := p.Locations[i]
			fmt.Fprintf(&b, " %s@%x", strings.TrimPrefix(l.Mapping.DSO(), "[unknown]"), l.Address)
			if l.Symbol != nil {
				fmt.Fprint(&b, ":", l.Symbol.Name)
			}
			for _, f := range l.Frames {
				fmt.Fprintf(&b, "<%s %s:%d>", f.Function, f.File, f.Line)
			}
		}
		b.WriteString(";")
	}
	return b.String()
}

const mapping = "PERF_RECORD_MMAP2 7/7: [0x550000001000(0x2000) @ 0x1000 08:01 5 0]: r-xp /bin/p\n"

var scripts = map[string]struct{ text, want string }{
	"every field": {"     Worker 1  7/8 [003]  1,500000:         20 cycles:u:            401000 f(int) const+0x1 (/memfd:a b (deleted))",
		"cycles:u &{7 Worker 1} 20 memfd:a b@401000:f(int) const;"},
	"squeezed": {"p 7 1.5: 20 cycles: 401000 f (/bin/p)", "cycles &{7 p} 20 p@401000:f;"},
	"no time": {"dd 7 cpu-clock: \n\t10 std::function<void (int, int)>",
		"cpu-clock &{7 dd} 1 @10:std::function<void (int, int)>;"},
	"tabs made spaces":  {"p 7 1.5: cycles: \n            10 f (/p)\n            20 g (/p)\n", "cycles &{7 p} 1 p@10:f p@20:g;"},
	"a tracepoint":      {"p 7 [000] 1.5: sched:sched_switch: prev_comm=p prev_pid=7", "sched:sched_switch &{7 p} 1 @0;"},
	"inlined and lines": {"p 7 1.5: c:\n\t10 in\n  a.h:3 (inlined)\n\t10 f (/p)\n  a.c:9\n", "c &{7 p} 1 p@10:f<in a.h:3><f a.c:9>;"},
	"bare addresses":    {"A banner\n" + mapping + "     550000001010\n     550000001010", "samples <nil> 2 p@550000001010;"},
	"offsets in chains": {mapping + "7 \n\t1010 (/bin/p)\n\t1020 (/lib/other)\n", "samples &{7 } 1 p@550000001010 other@1020;"},
	"an unnamed process's address that two claim": {mapping + strings.NewReplacer("7/7", "8/8", "/bin/p",
		"/bin/q").Replace(mapping) + "     550000001010",
		"samples <nil> 1 @550000001010;"},
	"a command like a comment": {"# cmdline : perf 1\n#1 w 15763 U  2.038810: c:\n\t10 f (/p)\n ilen: 1 insn: 90",
		"c &{15763 #1 w} 1 p@10:f;"},
	"a command like a record": {"PERF_RECORD_X 7 1.4: " + mapping + "PERF_RECORD_X 7 1.4: PERF_RECORD_AUX offset: 0\n" +
		"PERF_RECORD_X 7 1.5: c:     550000001010", "c &{7 PERF_RECORD_X} 1 p@550000001010;"},
	"a command like a time":   {"pool 1.5: 7 15763  2.038810: c:\n\t10 f (/p)", "c &{15763 pool 1.5: 7} 1 p@10:f;"},
	"a command like an event": {"a: b 15763 c:\n\t10 f (/p)", "c &{15763 a: b} 1 p@10:f;"},
	"registers":               {"p 7 1.5: c:               10 ABI::f (/p) ABI:2    AX:0x7  insn: 48 01", "c &{7 p} 1 p@10:ABI::f;"},
	"a broken frame":          {"p 7 1.5: c:\n\t10 f (/p)\n\tnot a frame", "line 3: a frame of a call chain"},
	"a broken mapping":        {mapping + "PERF_RECORD_MMAP2 7/7: [0x55", "line 2: a mapping must read"},
}

func TestScripts(t *testing.T) {
	for name, c := range scripts {
		p, err := perfscript.Read(strings.NewReader(c.text), profile.ReadOptions{})
		if err != nil && !strings.HasPrefix(err.Error(), c.want) || !perfscript.Detect([]byte(c.text)) {
			t.Errorf("%s: not recognised, or %v", name, err)
		} else if err == nil && summary(p) != c.want {
			t.Errorf("%s:\ngot  %s\nwant %s", name, summary(p), c.want)
		}
	}
}

func TestAListOfPatchesIsNoScript(t *testing.T) {
	if perfscript.Detect([]byte(strings.Repeat("A line of text.\n", 60) + "  2001  first patch\n   987  second\n   988  third\n")) {
		t.Error("it was taken for one")
	}
}

func TestBranchesThatFellThroughAreLeftOut(t *testing.T) {
	var taken []profile.Branch
	_, err := perfscript.Read(strings.NewReader("p 7 1.5: c: 10 0x10/0x14/PN/-/-/4 0x10/0x14/MN/-/-/4 0x10/0x20/M/-/-/4"),
		profile.ReadOptions{Branches: func(s *profile.BranchStack) { taken = append(taken, s.Branches...) }})
	if err != nil || len(taken) != 1 || taken[0].To.Virtual != 0x20 {
		t.Errorf("got %v, %v", taken, err)
	}
}

func TestBranchesEqualThoseOfTheRecording(t *testing.T) {
	for _, name := range []string{"quipper-branch-4.14", "simpleperf-lbr", "autofdo-hierarchical_discriminator"} {
		var counts [2]map[string]int
		for i, path := range []string{"perfdata/" + name + ".data", "perfscript/" + name + ".brstack.txt"} {
			content, err := os.ReadFile(testenv.Shared(t, "corpus", path))
			if err != nil {
				t.Fatal(err)
			}
			counts[i] = map[string]int{}
			options := profile.ReadOptions{Branches: func(s *profile.BranchStack) {
				for _, b := range s.Branches {
					counts[i][fmt.Sprint(b.From.Mapping.DSO(), b.From.Virtual, b.To.Mapping.DSO(), b.To.Virtual, b.Predicted,
						b.Mispredicted)]++
				}
			}}
			if perfdata.Detect(content) {
				_, err = perfdata.Read(bytes.NewReader(content), options)
			} else {
				_, err = perfscript.Read(bytes.NewReader(content), options)
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		if len(counts[0]) == 0 || !maps.Equal(counts[0], counts[1]) {
			t.Errorf("%s: the recording has\n%v\nand the text\n%v", name, counts[0], counts[1])
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, c := range scripts {
		f.Add(c.text)
	}
	f.Add(mapping + "PERF_RECORD_FORK(8:8):(7:7)\nPERF_RECORD_COMM exec: q:8/8\n     550000001010 0x1(/p)/0x2(/p)/P/-/-/0  0x3/0x4/M/-/-/0")
	f.Fuzz(func(t *testing.T, text string) {
		p, err := perfscript.Read(strings.NewReader(text), profile.ReadOptions{TimeBlocks: true, Branches: func(*profile.BranchStack) {}})
		if err == nil && summary(p) == "" {
			t.Fatal("a profile without samples")
		}
	})
}
