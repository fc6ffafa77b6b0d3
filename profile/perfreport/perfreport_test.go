package perfreport_test

import (
	"fmt"
	"log"
	"strings"
	"testing"

	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/perfreport"
)

func ExampleRead() {
	p, err := perfreport.Read(strings.NewReader(`
    12.50%  chrome  libmedia.so  [.] decode_row
     0.32%  chrome  chrome       [.] parse
`), profile.ReadOptions{})
	if err != nil {
		log.Fatal(err)
	}
	event := p.Events[0]
	fmt.Printf("%+v in %s\n", *event.Omitted, event.Unit)
	// Output: {Value:871800 Ceiling:3200} in parts per million
}

// summary writes each row as COMM|DSO|SYMBOL=COUNT/VALUE, and then what is omitted.
func summary(p *profile.Profile) string {
	var parts []string
	for i, event := range p.Events {
		parts = append(parts, event.Name+":")
		for _, s := range p.Samples {
			l, comm, name := p.Locations[s.Stack[0]], "", "?"
			if s.Task != nil {
				comm = s.Task.Comm
			}
			if l.Symbol != nil {
				name = l.Symbol.Name
			}
			if s.Event == i {
				parts = append(parts,
					fmt.Sprintf("%s|%s|%s=%d/%d", comm, strings.TrimPrefix(l.Mapping.DSO(), "[unknown]"), name, s.Count, s.Value))
			}
		}
		if event.Omitted != nil {
			parts = append(parts, fmt.Sprint(*event.Omitted))
		}
	}
	return strings.Join(parts, " ")
}

var listings = map[string]struct{ text, want string }{
	"whole, with a header": {`# Samples: 4  of event 'cycles:u'
# Event count (approx.): 1000
# Overhead  Samples  Command      Shared Object  Symbol
# ........  .......  ...........  .............  ......
    75.00%        3  Web Content  my lib.so      [.] f(int, char const*)
    25.00%        1  Web Content  [vdso]         [.] 0x0000000000000a10`,
		"cycles:u: Web Content|my lib.so|f(int, char const*)=3/750 Web Content|[vdso]|?=1/250"},
	"rounded, yet whole": {"33.33% [.] a\n33.33% [.] b\n33.33% [.] c", "overhead: ||a=0/333300 ||b=0/333300 ||c=0/333300"},
	"quoted and squeezed": {"As promised:\n> 10,50% 21 d8 libv8.so [.] operator new\n> 0,32% 1 d8 [kernel.kallsyms] [k] copy",
		"overhead: d8|libv8.so|operator new=21/105000 d8|[kernel.kallsyms]|copy=1/3200 {891800 3200}"},
	"bare":     {"  9.00%  f\n  1.00%  g", "overhead: ||f=0/90000 ||g=0/10000 {900000 10000}"},
	"unsorted": {"1.00% [.] f\n9.00% [.] g", "overhead: ||f=0/10000 ||g=0/90000 {900000 900000}"},
	"from the screen": {"+   90.00%     0.00%  p  p  [.] main\n-   80.00%    70.00%  p  p  [.] f\n   - 10.00% f",
		"overhead: p|p|f=0/700000 {300000 300000}"},
	"inline lines": {"5.00%  p  [.] f\n   |\n   ---a.h:3 (inline)\n      a.c:9\n    |--1.00%--main\n2.00%  p  [.] g (inlined)",
		"overhead: |p|f=0/50000 |p|g=0/20000 {930000 20000}"},
	"command, without a DSO": {"# Overhead  Command  Symbol\n100.00%  p  [.] f", "overhead: p||f=0/1000000"},
	"a group": {"# Samples: 2K of events 'anon group { cycles, faults }'\n# Overhead  Symbol\n60.00%  10.00%  [.] f\n40.00%  20.00%  [.] g",
		"cycles: ||f=0/600000 ||g=0/400000 faults: ||f=0/100000 ||g=0/200000 {700000 700000}"},
	"with a separator": {"# Overhead;Samples;Shared Object;Symbol\n 100.00%; 7 ;p ;[.] f", "overhead: |p|f=7/1000000"},
	"another order":    {"# Samples  Symbol  Overhead  Command\n7  [.] f  100.00%  123", "overhead: 123||f=7/1000000"},
	"latency first": {"# Latency  Overhead  Symbol\n80.00%  10.00%  [.] f\n20.00%  90.00%  [.] g",
		"overhead: ||f=0/100000 ||g=0/900000"},
	"cut headings":   {"# Overhead  Com  Shared Obj  Symbol\n100.00%  p  q  [.] f", "overhead: p|q|f=0/1000000"},
	"two listings":   {"90.00% [.] f\n\n80.00% [.] f", "line 3: the rows so far add up to 170.00%"},
	"no Self column": {"# Children  Symbol\n90.00%  [.] f", "line 2: the listing has no Self column"},
	"a hierarchy":    {"# Overhead  Command / Symbol\n90.00%  p", "line 1: a listing made with --hierarchy"},
}

func TestListings(t *testing.T) {
	for name, c := range listings {
		p, err := perfreport.Read(strings.NewReader(c.text), profile.ReadOptions{})
		if err != nil && !strings.HasPrefix(err.Error(), c.want) || !perfreport.Detect([]byte(c.text)) {
			t.Errorf("%s: not recognised, or %v", name, err)
		} else if err == nil && summary(p) != c.want {
			t.Errorf("%s:\ngot  %s\nwant %s", name, summary(p), c.want)
		}
	}
}

func TestNamesThatFillTheirColumnMayBeCut(t *testing.T) {
	p, err := perfreport.Read(strings.NewReader("# Overhead  Symbol\n# ........  ........\n60.00%  [.] pars\n40.00%  [.] f"),
		profile.ReadOptions{})
	if err != nil || fmt.Sprint(p.CutNames) != "[pars]" {
		t.Errorf("got %+v, %v", p, err)
	}
}

func FuzzRead(f *testing.F) {
	for _, c := range listings {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		perfreport.Detect([]byte(text))
		p, err := perfreport.Read(strings.NewReader(text), profile.ReadOptions{})
		if err != nil {
			return
		}
		for _, event := range p.Events {
			if o := event.Omitted; o != nil && (o.Ceiling <= 0 || o.Ceiling > o.Value) {
				t.Fatalf("impossible omission in %s", summary(p))
			}
		}
	})
}
