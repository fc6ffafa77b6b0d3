package symbolize_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/testing/symcase"
	"github.com/proflens/proflens/internal/testing/testenv"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/symbolize"
)

// lookUpAll resolves the start of each function that nm lists, by name.
func lookUpAll(t *testing.T, path string) map[string][]profile.Location {
	t.Helper()
	symbolizer := symbolize.New(symbolize.Options{BuildIDDirs: []string{t.TempDir()}})
	defer symbolizer.Close()
	binary, err := symbolizer.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	found := map[string][]profile.Location{}
	for line := range strings.Lines(testenv.Run(t, "", "llvm-nm", "--defined-only", path)) {
		var address uint64
		var kind, name string
		if _, err := fmt.Sscanf(line, "%x %s %s", &address, &kind, &name); err == nil && strings.EqualFold(kind, "t") {
			locations, err := binary.Lookup(address)
			if err != nil {
				t.Fatal(err)
			}
			found[name] = append(found[name], locations...)
		}
	}
	return found
}

func TestOtherArchitectures(t *testing.T) {
	dir := t.TempDir()
	testenv.WriteFile(t, dir, "a.c", "int first(int i) { return i + 1; }\nint second(int i) { return i * 5; }\n")
	for _, flags := range []string{"aarch64-linux", "thumbv7-linux-gnueabi", "riscv64-linux", "powerpc64le-linux",
		"s390x-linux", "i386-linux", "x86_64-linux -c"} {
		testenv.Run(t, dir, "clang", strings.Fields("-g -O1 -fPIC -shared -nostdlib -fuse-ld=lld a.c -o a --target="+flags)...)
		if l := lookUpAll(t, dir+"/a")["second"][0]; nameOf(l) != "second" || l.Frames[0].Line != 2 || l.Confidence != profile.Exact {
			t.Errorf("%s: %+v", flags, l)
		}
	}
}

func TestNamesakesAfterLinkTimeOptimization(t *testing.T) {
	dir := t.TempDir()
	for i, name := range []string{"a", "b"} {
		testenv.WriteFile(t, dir, name+".c", fmt.Sprintf("__attribute__((noinline)) static int work(int i) { return i * %d; } "+
			"int %s(int i) { return work(i) + 1; }", 3+i, name))
	}
	testenv.WriteFile(t, dir, "main.c", "int a(int), b(int); int main(int n, char **args) { return a(n) + b(n); }")
	for _, build := range []string{"clang", "clang -flto -fuse-ld=lld", "clang -flto=thin -fuse-ld=lld",
		"clang -funique-internal-linkage-names", "gcc -flto"} {
		words := strings.Fields(build + " -g -O2 a.c b.c main.c -o prog")
		testenv.Run(t, dir, words[0], words[1:]...)
		var units []string
		for name, locations := range lookUpAll(t, dir+"/prog") {
			for _, l := range locations {
				if strings.Contains(name, "work") && l.Symbol.Namesake {
					units = append(units, l.Symbol.Unit)
				}
			}
		}
		if slices.Sort(units); !slices.Equal(units, []string{"a.c", "b.c"}) {
			t.Errorf("%s: units %q", build, units)
		}
	}
}

func TestBOLTOutput(t *testing.T) {
	testenv.Tool(t, "llvm-bolt")
	const optimize = `build plain -Wl,--emit-relocs; objcopy --only-keep-debug plain plain.debug; link plain
		printf 'no_lbr\n1 busy 0 100\n1 main 0 1\n' >counts
		llvm-bolt plain -o prog -data counts -reorder-blocks=ext-tsp -reorder-functions=exec-count -split-functions -split-all-cold `
	for flags, line := range map[string]int{"": 0, "-update-debug-sections": 1000} {
		dir := symcase.Build(t, optimize+flags+"; record ./prog")
		// The debug link leads to the old layout, whose lines would be wrong.
		got := hottest(t, resolve(t, dir+"/perf.data", symbolize.Options{BuildIDDirs: []string{dir + "/.debug"}}))
		if symbolize.Identity(nameOf(got)) != "busy" || got.Frames[0].Line != line {
			t.Errorf("%q: %+v", flags, got)
		}
	}
}

func TestProfilesOtherThanRecordings(t *testing.T) {
	dir := symcase.Build(t, "build prog -no-pie; cp prog renamed")
	start := lookUpAll(t, dir+"/prog")["idle_111"][0].LinkAddress
	named := &profile.Symbol{Name: "from the reader"}
	m := &profile.Mapping{Path: "/elsewhere/server"}
	p := &profile.Profile{Format: "pprof", Mappings: []*profile.Mapping{m}, Locations: []profile.Location{
		{Mapping: m, Address: start}, {Mapping: m, Address: start, Return: true}, {Mapping: m, Address: start, Symbol: named},
	}}
	symbolizer := symbolize.New(symbolize.Options{Binaries: []string{dir + "/renamed"}, BuildIDDirs: []string{dir}})
	defer symbolizer.Close()
	symbolizer.Resolve(p, symbolize.Functions)
	for i, want := range []string{"idle_111", "idle_110", named.Name} {
		if l := p.Locations[i]; nameOf(l) != want || i < 2 && (l.Confidence != profile.Inferred || l.LinkAddress != start) {
			t.Errorf("got %+v, want %s", l, want)
		}
	}
}

func TestABinaryThatIsCutShortWhileOpen(t *testing.T) {
	dir := symcase.Build(t, "build prog")
	symbolizer := symbolize.New(symbolize.Options{BuildIDDirs: []string{dir}})
	defer symbolizer.Close()
	binary, err := symbolizer.Open(dir + "/prog")
	if err = errors.Join(err, os.Truncate(dir+"/prog", 0)); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		if _, err := binary.Lookup(0x1200); !errors.Is(err, elffile.ErrChanged) {
			t.Errorf("got %v", err)
		}
	}
}
