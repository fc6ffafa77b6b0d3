package record_test

import (
	"bytes"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/proflens/proflens/internal/binary/buildcache"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/load"
)

// kept returns the cache's copy of each program or plugin that a recording sampled.
func (w *workspace) kept(file string) (copies [][]byte) {
	w.Helper()
	p, err := load.File(w.path(file), profile.ReadOptions{})
	w.check(err)
	for _, location := range p.Locations {
		m := location.Mapping
		if m == nil || !strings.Contains(m.Path, w.dir) && !strings.Contains(m.Path, "memfd") {
			continue
		}
		for _, path := range buildcache.Candidates(w.path(".debug"), m.BuildID, m.Fingerprint) {
			content, _ := os.ReadFile(path)
			fingerprint, err := buildcache.Fingerprint(bytes.NewReader(content), int64(len(content)))
			if err == nil && fingerprint == m.Fingerprint &&
				!slices.ContainsFunc(copies, func(c []byte) bool { return bytes.Equal(c, content) }) {
				copies = append(copies, content)
			}
		}
	}
	return copies
}

func (w *workspace) expectKept(file string, originals ...string) {
	w.Helper()
	copies := w.kept(file)
	for _, original := range originals {
		if want := w.read(original); !slices.ContainsFunc(copies, func(c []byte) bool { return bytes.Equal(c, want) }) {
			w.Errorf("%s does not lead to a copy of %s", file, original)
		}
	}
	if len(copies) != len(originals) {
		w.Errorf("%s leads to %d copies, want %d", file, len(copies), len(originals))
	}
}

func TestTheBinaryThatRanIsKept(t *testing.T) {
	for name, id := range map[string]string{"own IDs": "sha1", "no ID": "none", "one ID": "0x0123456789abcdef",
		"long ID": "0x" + strings.Repeat("ab", 32)} {
		t.Run(name, func(t *testing.T) {
			w := newWorkspace(t)
			w.unprivileged()
			w.build("first", "-Wl,--build-id="+id)
			w.build("second", "-Wl,--build-id="+id, "-DHOT=hot_second", "-DROUNDS=200001")
			w.run(`cp first app; $record -o 1.data ./app spin; cp second app; $record -o 2.data ./app spin; rm -r app`)
			w.expectKept("1.data", "first")
			w.expectKept("2.data", "second")
			if id == "sha1" && (w.perf("1.data", "ip,sym")["hot_first"] == 0 || w.perf("2.data", "ip,sym")["hot_second"] == 0) {
				t.Error("perf does not find the copies")
			}
			// The pauses give a starved recorder time to open each file.
			w.run(`rm -r .debug; $record -o 3.data sh -c 'for p in first second; do cp $p app; sleep .5 | ./app linger; done; rm app'`)
			w.expectKept("3.data", "first", "second")
		})
	}
}

func TestProgramsThatHaveNoPathHere(t *testing.T) {
	for name, script := range map[string]string{
		"memfd":     `./prog memfd app linger`,
		"deleted":   `sh -c 'exec 3<app; rm app; exec /proc/self/fd/3 linger'`,
		"container": `unshare -rm sh -c 'mount --bind app prog; exec ./prog linger'`,
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkspace(t)
			w.unprivileged()
			if name == "container" && w.shell("unshare -rm true").Run() != nil {
				t.Skip("there are no user namespaces")
			}
			w.build("second", "-DHOT=hot_second", "-DROUNDS=200001")
			w.run("cp second app; sleep .7 | $record -e cpu-clock:u " + script)
			w.expect("hot_second")
			if want := w.read("second"); !slices.ContainsFunc(w.kept("perf.data"), func(c []byte) bool { return bytes.Equal(c, want) }) {
				t.Errorf("no copy; %v", w.summary().Warnings)
			}
		})
	}
}

func TestOnlySampledBinariesAreKept(t *testing.T) {
	w := newWorkspace(t)
	w.build("idle.so", "-shared", "-fPIC")
	w.run("$record -g -e cpu-clock:u -F 100 env LD_PRELOAD=./idle.so ./prog spin")
	// libc is in every call chain.
	kept := w.run("find .debug -name elf")
	if strings.Contains(kept, "idle.so") || !strings.Contains(kept, "/libc.so") || !strings.Contains(kept, "/prog/") {
		t.Errorf("kept:\n%s", kept)
	}
}

func TestTheKernelAndTheVDSOAreKept(t *testing.T) {
	w := newWorkspace(t)
	if os.Getuid() != 0 || runtime.GOARCH != "amd64" {
		t.Skip("needs root, and x86's names")
	}
	w.run("$record sh -c './prog clock; ./prog flood' </dev/null")
	w.expect("__vdso_clock_gettime")
	if counts := w.perf("perf.data", "ip,sym,dso"); counts["([kernel.kallsyms])"] == 0 || counts["do_user_addr_fault"] == 0 {
		t.Error("perf names no kernel function")
	}
	w.run("test -s .debug/?vdso?/*/vdso && test -s .debug/?kernel.kallsyms?/*/kallsyms")
}

func TestAnUnwritableCacheOnlyWarns(t *testing.T) {
	w := newWorkspace(t)
	if w.run("$record --buildid-dir prog/cache ./prog spin"); !w.expect("hot_first").warns("no copy of") {
		t.Errorf("got %+v", w.summary())
	}
}
