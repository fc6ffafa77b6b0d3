package module

import (
	"encoding/binary"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/proflens/proflens/internal/binary/buildcache"
	"github.com/proflens/proflens/internal/testing/testenv"
	"github.com/proflens/proflens/profile"
)

const (
	kernelID   = "aabbccdd"
	kernelText = 0xffffffff81000000
	moduleText = 0xffffffffc0001000
	listed     = `ffffffff81000000 T _text
ffffffff81000000 T start
ffffffff81000100 t schedule
ffffffff81000200 T _etext
ffffffff81000900 D jiffies
ffffffffc0001000 t probe	[my_driver]
ffffffffc0001040 t poll	[my_driver]
`
)

// fakeHost returns a finder whose running kernel has a list of symbols.
func fakeHost(t *testing.T, kallsyms string, options Options) *Finder {
	t.Setenv("DEBUGINFOD_URLS", "")
	options.BuildIDDirs = []string{t.TempDir()}
	f := NewFinder(options)
	t.Cleanup(func() { f.Close() })
	f.root = t.TempDir()
	note, _ := binary.Append(nil, binary.NativeEndian, []uint32{4, 4, 3})
	for path, content := range map[string]string{
		"proc/kallsyms":             kallsyms,
		"proc/modules":              "my_driver 4096 0 - Live 0xffffffffc0001000\n",
		"proc/stat":                 "cpu 1\nbtime 1000\n",
		"proc/sys/kernel/osrelease": "6.1\n",
		"sys/kernel/notes":          string(note) + "GNU\x00\xaa\xbb\xcc\xdd",
	} {
		testenv.WriteFile(t, f.root, path, content)
	}
	return f
}

// describe gives the name at an offset in a mapping, or why there is none.
func describe(f *Finder, p *profile.Profile, m profile.Mapping, offset uint64) string {
	match := f.For(p).Find(&m)
	if match.Err != nil {
		return match.Err.Error()
	}
	address, ok := match.Address(m.Start + offset)
	if symbol, _ := match.Module.Symbol(address); ok && symbol != nil {
		return strings.TrimSpace(symbol.Name + " " + match.Inferred)
	}
	return "no symbol"
}

func kernelAt(text uint64, id string) profile.Mapping {
	return profile.Mapping{Path: "[kernel.kallsyms]_text", Kernel: true, Start: text, End: text + 0x1000, Offset: text, BuildID: id}
}

func TestKallsymsServeOnlyTheRecordedKernel(t *testing.T) {
	thisBoot := &profile.Profile{Host: profile.Host{KernelRelease: "6.1"}, RecordedBy: time.Unix(2000, 0)}
	lastBoot := &profile.Profile{Host: profile.Host{KernelRelease: "6.1"}, RecordedBy: time.Unix(500, 0)}
	driver := profile.Mapping{Path: "/lib/modules/6.1/my-driver.ko.xz", Kernel: true, Start: moduleText, End: moduleText + 0x1000}
	moved := driver
	moved.Start -= 0x1000
	for _, c := range []struct {
		profile *profile.Profile
		mapping profile.Mapping
		offset  uint64
		want    string
	}{
		{thisBoot, kernelAt(kernelText, kernelID), 0x10, "start"},
		{thisBoot, kernelAt(kernelText, ""), 0x110, "schedule"},
		{thisBoot, kernelAt(kernelText, kernelID), 0x210, "no symbol"},
		{lastBoot, kernelAt(kernelText+0x200000, kernelID), 0x110, "schedule the symbols of another boot"},
		{thisBoot, kernelAt(kernelText, "11223344"), 0x110, "the running kernel is not"},
		{lastBoot, kernelAt(kernelText, ""), 0x110, "the running kernel is not"},
		{thisBoot, kernelAt(kernelText+0x200000, ""), 0x110, "the running kernel is not"},
		{thisBoot, driver, 0x50, "poll"},
		{lastBoot, driver, 0x50, "the kernel module is not loaded"},
		{thisBoot, moved, 0x50, "the kernel module is not loaded"},
	} {
		if got := describe(fakeHost(t, listed, Options{}), c.profile, c.mapping, c.offset); !strings.HasPrefix(got, c.want) {
			t.Errorf("%+v: got %q, want %q", c.mapping, got, c.want)
		}
	}
	hidden := fakeHost(t, "0000000000000000 T _text\n", Options{})
	if got := describe(hidden, thisBoot, kernelAt(kernelText, kernelID), 0); !strings.Contains(got, "kptr_restrict") {
		t.Errorf("hidden addresses: %q", got)
	}
	kept := fakeHost(t, "", Options{})
	testenv.WriteFile(t, "/", buildcache.Kallsyms(kept.options.BuildIDDirs[0], "112233"), listed)
	if got := describe(kept, lastBoot, kernelAt(kernelText, "112233"), 0x110); got != "schedule" {
		t.Errorf("cached list: %q", got)
	}
}

func TestKernelFiles(t *testing.T) {
	dir := t.TempDir()
	testenv.WriteFile(t, dir, "k.c", `asm(".globl _text; _text: .skip 64"); int work(int i) { return i * 3; }`)
	testenv.Run(t, dir, "gcc", "-nostdlib", "-static", "-Wl,--build-id=0x010203,-e,work", "k.c", "-o", "vmlinux")
	testenv.Run(t, dir, "gcc", "-nostdlib", "-r", "-Wl,--build-id=0x040506", "k.c", "-o", "m.ko")
	f := fakeHost(t, listed, Options{DebugDirs: []string{dir}})
	for _, m := range []profile.Mapping{
		kernelAt(kernelText, "010203"),
		{Path: "[m]", Kernel: true, Start: moduleText, End: moduleText + 0x1000, BuildID: "040506"},
	} {
		if got := describe(f, &profile.Profile{}, m, 66); !strings.HasPrefix(got, "work") {
			t.Errorf("%s: %q", m.Path, got)
		}
	}
}

func TestVDSO(t *testing.T) {
	f := fakeHost(t, "", Options{})
	own := f.vdso()
	if own == nil || own.BuildID == "" {
		t.Skip("this kernel has no vDSO with a build ID")
	}
	function := f.module(own, buildcache.VDSO).Table().Functions()[0]
	m := profile.Mapping{Path: buildcache.VDSO, Start: 0x7fff0000_0000, End: 0x7fff0000_2000, BuildID: own.BuildID}
	if got := describe(f, &profile.Profile{}, m, function.Start); got != function.Name {
		t.Errorf("got %q, want %q", got, function.Name)
	}
	m.BuildID = kernelID
	if got := describe(f, &profile.Profile{}, m, function.Start); !strings.Contains(got, "not the vDSO") {
		t.Errorf("another kernel's: %q", got)
	}
}

func TestJITMapsAsRuntimesWriteThem(t *testing.T) {
	dir := t.TempDir()
	testenv.WriteFile(t, dir, fmt.Sprintf("perf-%d.map", os.Getpid()),
		"\ufeff1000 100 old one\r\n0x1080 0x10 void new(int)\r\nnonsense\n\n2000\t8\tlast\n3000 1")
	f := fakeHost(t, "", Options{DebugDirs: []string{dir}})
	m := profile.Mapping{Path: "//anon", PID: os.Getpid(), Start: 0x1000, End: 0x4000}
	for offset, want := range map[uint64]string{0: "old one", 0x88: "void new(int)", 0x90: "old one",
		0x100: "no symbol", 0x1007: "last", 0x2000: "no symbol"} {
		if got := describe(f, &profile.Profile{}, m, offset); got != want {
			t.Errorf("%#x: got %q, want %q", offset, got, want)
		}
	}
	if got := f.For(&profile.Profile{}).Find(&m).Module.Diagnostics().Messages(); len(got) != 1 || !strings.Contains(got[0], "line 3") {
		t.Errorf("warnings: %q", got)
	}
}
