package size_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/proflens/proflens/compare/size"
	"github.com/proflens/proflens/internal/testing/testenv"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/symbolize"
)

func TestMain(m *testing.M) {
	// No test may reach a server.
	os.Unsetenv("DEBUGINFOD_URLS")
	os.Exit(m.Run())
}

const program = `
__attribute__((cold, noreturn)) void fail(int);
static inline int leaf(int i) { return i * i + 7; }
static inline int helper(int i) { return leaf(i) ^ leaf(i >> 3); }
int work(int i) { if (i == 77) fail(i); return helper(i) + 1; }
int other_name(int) __attribute__((alias("work")));
int steady(int i) { return i + 2; }
`

// build runs a shell script in a folder that holds program as a.c.
func build(t *testing.T, script string) string {
	t.Helper()
	dir := t.TempDir()
	testenv.WriteFile(t, dir, "a.c", program)
	testenv.Tool(t, "gcc")
	testenv.Run(t, dir, "sh", "-ec", "PATH="+filepath.Dir(testenv.Tool(t, "clang"))+":$PATH; "+script)
	return dir
}

func side(dir, name string) size.Side {
	return size.Side{Path: filepath.Join(dir, name), Symbols: symbolize.Options{BuildIDDirs: []string{os.DevNull}}}
}

func compare(t *testing.T, base, test size.Side, options size.Options) *size.Result {
	t.Helper()
	r, err := size.Compare(base, test, options)
	if err != nil {
		t.Fatal(err)
	}
	var sum size.Part
	for _, row := range r.Rows {
		sum.Base, sum.Test = sum.Base+row.Base, sum.Test+row.Test
	}
	if options.Limit == 0 && (sum.Base != r.BaseTotal || sum.Test != r.TestTotal) ||
		r.Common.Test-r.Common.Base+r.Added.Test-r.Removed.Base != r.Delta {
		t.Errorf("the parts do not add up: %+v", r)
	}
	return r
}

func row(t *testing.T, r *size.Result, name string) *size.Row {
	t.Helper()
	i := slices.IndexFunc(r.Rows, func(row *size.Row) bool { return row.Name == name })
	if i < 0 {
		t.Fatalf("no row %s", name)
	}
	return r.Rows[i]
}

// byNM sums the functions of a linked file, each address once.
func byNM(t *testing.T, path string) (total float64, byName map[string]float64) {
	seen, byName := map[uint64]bool{}, map[string]float64{}
	for line := range strings.Lines(testenv.Run(t, "", "nm", "-S", path)) {
		var address, size uint64
		var kind, name string
		if _, err := fmt.Sscanf(line, "%x %x %s %s", &address, &size, &kind, &name); err == nil &&
			strings.Contains("tTW", kind) && !seen[address] {
			seen[address], total = true, total+float64(size)
			byName[symbolize.Identity(name)] += float64(size)
		}
	}
	return total, byName
}

func TestDuktapeAgreesWithNMAndSize(t *testing.T) {
	paths := []string{testenv.Duktape(t), testenv.Duktape(t, "-fno-inline-functions")}
	r := compare(t, side("", paths[0]), side("", paths[1]), size.Options{})
	for i, of := range []func(*size.Row) float64{func(r *size.Row) float64 { return r.Base }, func(r *size.Row) float64 { return r.Test }} {
		total, byName := byNM(t, paths[i])
		if got := of(&size.Row{Base: r.BaseTotal, Test: r.TestTotal}); got != total {
			t.Errorf("total %v, but nm has %v", got, total)
		}
		for _, row := range r.Rows {
			if of(row) != byName[row.Name] {
				t.Errorf("%s has %v, but nm has %v", row.Name, of(row), byName[row.Name])
			}
		}
		s := r.Sections
		got := fmt.Sprintf("%.0f %.0f %.0f", of(s[0])+of(s[1])+of(s[2])+of(s[3]), of(s[4]), of(s[5]))
		if want := strings.Join(strings.Fields(testenv.Run(t, "", "size", paths[i]))[6:9], " "); got != want {
			t.Errorf("sections %s, but size has %s", got, want)
		}
	}
	if r.Verdict != size.Improvement || r.Added.Functions == 0 {
		t.Errorf("%s, with %d new functions", r.Verdict, r.Added.Functions)
	}
	few := compare(t, side("", paths[0]), side("", paths[1]), size.Options{Limit: 7})
	if !slices.EqualFunc(few.Rows, r.Rows[:7], func(a, b *size.Row) bool { return a.Name == b.Name }) {
		t.Error("a limit changes the order")
	}
}

func TestFilesMissingFromEitherSideAreLeftOutOfBoth(t *testing.T) {
	dir := build(t, `gcc -O1 -fno-inline -fPIC -c a.c; gcc -shared a.o -o a.so; mkdir -p base/sub
		for f in sub/same absent stripped locals cut empty bitcode; do cp a.o base/$f.o; done
		cp a.so base/lib.so; cp a.so base/bare.so; ln -s lib.so base/link.so; echo log >base/notes.txt
		objcopy --only-keep-debug a.so base/lib.debug; cp a.o a_member_with_a_long_name.o; ar rc base/lib.a a.o a_member_with_a_long_name.o
		cp base/lib.a base/cut.a; cp -a base test; cd test
		mv absent.o new.o; strip stripped.o bare.so; strip -x locals.o; truncate -s 900 cut.o cut.a; : >empty.o; rm notes.txt
		clang -flto -c ../a.c -o bitcode.o; ar d lib.a a.o`)
	r := compare(t, side(dir, "base"), side(dir, "test"), size.Options{})
	var missing []string
	for _, m := range r.Missing {
		missing = append(missing, m.Name+" "+m.Side+" "+strings.Fields(m.Reason)[0])
	}
	want := []string{
		"absent.o test absent", "bare.so test stripped", "bitcode.o test the", "cut.a test damaged",
		"cut.o test damaged", "empty.o test not",
		"lib.a(a.o) test absent", "locals.o test stripped", "new.o base absent", "stripped.o test stripped",
	}
	if diff := cmp.Diff(want, missing); diff != "" {
		t.Error(diff)
	}
	if each, _ := byNM(t, dir+"/a.so"); r.BaseTotal != 3*each || r.Verdict != size.Same {
		t.Errorf("%v and %v, want %v twice", r.BaseTotal, r.TestTotal, 3*each)
	}
	if want := "1 missing from base, 9 missing from test, 13 files in total"; !strings.HasPrefix(r.Warnings[0], want) {
		t.Errorf("got %q, want %q", r.Warnings[0], want)
	}
	if _, err := size.Compare(side(dir, "base/bare.so"), side(dir, "test/bare.so"), size.Options{}); err == nil ||
		!strings.Contains(err.Error(), "test/bare.so: stripped") {
		t.Errorf("a stripped file alone: %v", err)
	}
}

func TestOtherFormsOfTheSameCodeAreTheSame(t *testing.T) {
	dir := build(t, `gcc -g -O2 -fPIC -c a.c; gcc -shared a.o -o a.so
		objcopy --only-keep-debug a.so a.debug; objcopy -S --add-gnu-debuglink=a.debug a.so split.so; strip -g a.so -o plain.so
		ar rc gnu.a a.o; ar rcT thin.a a.o; llvm-ar rc --format=bsd bsd.a a.o`)
	for _, names := range [][2]string{{"a.so", "split.so"}, {"a.so", "plain.so"}, {"a.so", "a.o"},
		{"gnu.a", "thin.a"}, {"gnu.a", "bsd.a"}} {
		r := compare(t, side(dir, names[0]), side(dir, names[1]), size.Options{})
		if total, _ := byNM(t, dir+"/a.so"); r.BaseTotal != total || r.FunctionSummary.Unchanged != 2 ||
			len(r.Rows) != 2 || len(r.Missing) > 0 {
			t.Errorf("%s: %+v", names, r)
		}
	}
}

func TestMetricsAndInlining(t *testing.T) {
	for _, kind := range []string{"-c", "-shared -fPIC", "-c -gsplit-dwarf -ffunction-sections"} {
		dir := build(t, "gcc -g -O2 a.c -o base -fno-inline "+kind+"; gcc -g -O2 a.c -o test "+kind)
		measure := func(metric size.Metric) *size.Result {
			return compare(t, side(dir, "base"), side(dir, "test"), size.Options{Metric: metric})
		}
		r := measure(size.Bytes)
		work := row(t, r, "work")
		if len(r.Rows) != 4 || r.Removed.Functions != 2 || !slices.Equal(work.Aliases, []string{"other_name"}) ||
			r.RelativeSum != *work.Relative {
			t.Fatalf("%s: %+v", kind, r)
		}
		if got := work.Inlining; len(got) != 2 || got[0].Name != "helper" || got[0].BaseCopies != 0 || got[1].Within != "helper" ||
			got[1].TestCopies != 2 || got[1].TestBytes == 0 || got[0].TestBytes <= got[1].TestBytes ||
			float64(got[0].TestBytes) >= work.Test {
			t.Errorf("%s: %+v", kind, got)
		}
		if calls, copies := measure(size.Calls), measure(size.Inlined); calls.BaseTotal != 4 ||
			calls.TestTotal != 1 || copies.BaseTotal != 0 || copies.TestTotal != 3 {
			t.Errorf("%s: calls %v and %v, copies %v and %v", kind, calls.BaseTotal, calls.TestTotal, copies.BaseTotal, copies.TestTotal)
		}
	}
}

func TestInstructionsAgreeWithObjdump(t *testing.T) {
	for _, target := range []string{"x86_64", "aarch64"} {
		dir := build(t, "clang -O0 -ffunction-sections -c a.c --target="+target+"-linux")
		listing := testenv.Run(t, dir, "llvm-objdump", "-d", "--no-show-raw-insn", "a.o")
		for metric, want := range map[size.Metric]int{size.Instructions: strings.Count(listing, " \t"), size.Calls: 4} {
			if r := compare(t, side(dir, "a.o"), side(dir, "a.o"), size.Options{Metric: metric}); r.BaseTotal != float64(want) {
				t.Errorf("%s: %v %s, want %d", target, r.BaseTotal, metric, want)
			}
		}
		if _, err := size.Compare(side(dir, "a.o"), side(dir, "a.o"), size.Options{Metric: size.Inlined}); err == nil {
			t.Error("copies were counted without DWARF")
		}
	}
}

func TestStaticsStayApartAndFoldedCodeCountsOnce(t *testing.T) {
	dir := build(t, `for u in x y; do
			echo "__attribute__((used)) static void f(void) { asm(\".skip SIZE_$u\"); } int $u(int i) { return 3 * i; }" >$u.c
		done
		link() { clang -O1 -shared -nostdlib -ffunction-sections -fuse-ld=lld x.c y.c "$@"; }
		link -o base -Wa,-defsym,SIZE_x=10,-defsym,SIZE_y=20 -fno-integrated-as
		link -o test -Wl,--icf=all,-Bsymbolic -Wa,-defsym,SIZE_x=20,-defsym,SIZE_y=10 -fno-integrated-as`)
	var got []string
	for _, row := range compare(t, side(dir, "base"), side(dir, "test"), size.Options{}).Rows {
		got = append(got, fmt.Sprint(row.Name, row.Aliases, row.Source, " ", row.Base, row.Test))
	}
	if diff := cmp.Diff([]string{"f[]x.c 11 21", "f[]y.c 21 11", "x[y] 8 4"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestHotCode(t *testing.T) {
	dir := build(t, `f() { echo ".globl $1; .type $1,@function; $1: .skip $2; .size $1,$2"; }
		link() { gcc -shared -nostdlib -x assembler - -o $1; }
		{ echo .p2align 12; f hot 100; f warm 28; f rare 8000; } | link base
		{ echo .p2align 12; f hot 100; f rare 8000; f warm 28; f hot.cold 500; } | link test`)
	p := &profile.Profile{Events: []profile.Event{{Name: "cycles"}}}
	own, libc := &profile.Mapping{Path: "/bin/renamed"}, &profile.Mapping{Path: "/lib/libc.so"}
	for i, s := range []struct {
		mapping *profile.Mapping
		symbol  profile.Symbol
		value   int64
	}{
		{own, profile.Symbol{Name: "hot", Start: 0x1000, Size: 100}, 900}, {own, profile.Symbol{Name: "warm", Start: 0x1064, Size: 28}, 95},
		{own, profile.Symbol{Name: "rare", Start: 0x1080, Size: 8000}, 5}, {libc, profile.Symbol{Name: "rare"}, 100},
		{libc, profile.Symbol{Name: "read"}, 900},
	} {
		p.Locations = append(p.Locations, profile.Location{Mapping: s.mapping, Symbol: &s.symbol})
		p.Samples = append(p.Samples, profile.Sample{Stack: []int32{int32(i)}, Count: 1, Value: s.value})
	}
	base, test := side(dir, "base"), side(dir, "test")
	base.Profile, test.Profile = p, p
	r := compare(t, base, test, size.Options{})
	want := &size.Hot{
		Base: size.Footprint{Recorded: true, Share: 0.995, Functions: 2, Bytes: 128, CacheLines: new(int64(2)), Pages: new(int64(1))},
		Test: size.Footprint{Share: 0.995, Functions: 2, Bytes: 128, CacheLines: new(int64(3)), Pages: new(int64(2))},
	}
	if diff := cmp.Diff(want, r.Hot); diff != "" || r.Rows[1].Name != "warm" || *r.Rows[0].Share != 0.9 {
		t.Errorf("%s\nrows: %+v, %+v", diff, r.Rows[0], r.Rows[1])
	}
	if all := strings.Join(r.Warnings, "\n"); !strings.Contains(all, "only 50% of the profile") || !strings.Contains(all, "not of test") {
		t.Errorf("warnings: %s", all)
	}
}

func TestFiguresFollowTheSameRules(t *testing.T) {
	dir := t.TempDir()
	base := size.Side{
		Figures: testenv.WriteFile(t, dir, "base.csv",
			"file,function,cost\na.o,f,10.5\na.o,f.cold,1.5\na.o,gone,4\na.o,failed,9\nb.o,g,100\n"),
	}
	test := size.Side{
		Figures: testenv.WriteFile(t, dir, "test.csv",
			"Costs\r\n\r\nFunction;Cost;File\r\nf.llvm.1;15,0;a.o\r\nfailed;n/a;a.o\r\nh;7;c.o\r\n"),
	}
	r := compare(t, base, test, size.Options{})
	if r.BaseTotal != 16 || r.TestTotal != 15 || r.RelativeSum != 0.25 || r.MissingBase != 1 ||
		r.MissingTest != 1 || r.Removed.Base != 4 || r.Metric != "cost" {
		t.Errorf("%+v", r)
	}
	both := size.Side{Figures: testenv.WriteFile(t, dir, "both.csv", "name,base,test\nf,1,3\n")}
	if r := compare(t, both, both, size.Options{}); r.Delta != 2 {
		t.Errorf("one file: %+v", r)
	}
	built := side(build(t, "gcc -c a.c"), "a.o")
	built.Figures = testenv.WriteFile(t, dir, "aliases.csv", "work,5\nother_name,5\nsteady,1\n")
	if r := compare(t, built, built, size.Options{}); r.BaseTotal != 6 || len(r.Sections) == 0 {
		t.Errorf("with binaries: %+v", r)
	}
}

func TestGoFunctionsAreNoColdParts(t *testing.T) {
	dir := t.TempDir()
	testenv.WriteFile(t, dir, "main.go", "package main\n//go:noinline\nfunc cold() { println() }\n"+
		"//go:noinline\nfunc warm() { println() }\nfunc main() { cold(); warm() }\n")
	testenv.Run(t, dir, "go", "build", "-o", "prog", "main.go")
	r := compare(t, side(dir, "prog"), side(dir, "prog"), size.Options{})
	if cold, warm := row(t, r, "main.cold"), row(t, r, "main.warm"); cold.Base == 0 || cold.Base != warm.Base {
		t.Errorf("%+v, %+v", cold, warm)
	}
}

func TestMembersOfOneNamePairByWhatTheyDefine(t *testing.T) {
	dir := build(t, `for side in net text; do mkdir $side; done
		echo 'static int clamp(int x) { return x & 255; } int port(int x) { return clamp(x); }' >net/util.c
		echo 'static int clamp(int x) { return x % 95 + x / 13; } int width(int x) { return clamp(x); }' >text/util.c
		for side in net text; do gcc -c $side/util.c -o $side/util.o; done
		ar qc both.a net/util.o text/util.o; ar qc reordered.a text/util.o net/util.o; ar qc second.a text/util.o`)
	for _, c := range []struct{ base, test, missing string }{
		{"both.a", "reordered.a", ""}, {"both.a", "second.a", "util.o test"}, {"second.a", "both.a", "util.o#2 base"},
	} {
		r := compare(t, side(dir, c.base), side(dir, c.test), size.Options{})
		var missing string
		for _, m := range r.Missing {
			missing += m.Name + " " + m.Side
		}
		if len(r.Rows) == 0 || r.FunctionSummary.Unchanged != len(r.Rows) || missing != c.missing {
			t.Errorf("%s and %s: %+v, without %q", c.base, c.test, r.FunctionSummary, missing)
		}
	}
}
