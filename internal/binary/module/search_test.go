package module

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/testing/testenv"
	"github.com/proflens/proflens/profile"
)

const ranID, otherID = "aaaa1111", "bbbb2222"

// builds returns a folder with two builds of a library, each also without a build ID.
func builds(t *testing.T) string {
	t.Setenv("DEBUGINFOD_URLS", "")
	testenv.Tool(t, "gcc")
	testenv.Tool(t, "objcopy")
	dir := t.TempDir()
	testenv.WriteFile(t, dir, "a.c", "static int NAME(int i) { return i * FACTOR; } int entry(int i) { return NAME(i); }")
	testenv.Run(t, dir, "sh", "-ec", `
		build() {
			gcc -g -shared -nostdlib -fPIC -DNAME=$1 -DFACTOR=$2 -Wl,--build-id=0x$3 a.c -o $1
			objcopy -R .note.gnu.build-id $1 $1-no-id
		}
		build ran 3 `+ranID+`; build other 1000 `+otherID)
	return dir
}

// arrange runs a script in a new folder, where $B holds the builds.
func arrange(t *testing.T, built, script string) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	testenv.Run(t, dir, "sh", "-ec", "B='"+built+"'; mkdir -p debug/deep cache/.build-id/aa/aa1111\n"+script)
	return dir
}

func finderIn(t *testing.T, dir string) *Finder {
	f := NewFinder(Options{DebugDirs: []string{dir + "/debug"}, BuildIDDirs: []string{dir + "/cache"}})
	t.Cleanup(func() { f.Close() })
	return f
}

func TestWhichFileRan(t *testing.T) {
	built := builds(t)
	const cached = "cache/.build-id/aa/aa1111/elf"
	for _, c := range []struct {
		name, script, buildID string
		// want is empty if no file may be trusted.
		want               string
		inferred, rejected bool
	}{
		{name: "same build ID", script: "cp $B/ran prog", buildID: ranID, want: "prog"},
		{name: "padded build ID", script: "cp $B/ran prog", buildID: idKey(ranID), want: "prog"},
		{name: "other build ID", script: "cp $B/other prog", buildID: ranID, rejected: true},
		{name: "no build ID in the file", script: "cp $B/ran-no-id prog", buildID: ranID, rejected: true},
		{name: "not ELF", script: "echo text >prog", buildID: ranID, rejected: true},
		{name: "gone", buildID: ranID},
		{name: "rebuilt and cached", script: "cp $B/other prog; cp $B/ran " + cached, buildID: ranID, want: cached, rejected: true},
		{name: "wrong file in the cache", script: "cp $B/other " + cached, buildID: ranID, rejected: true},
		{name: "renamed in a debug folder", script: "cp $B/ran debug/deep/x", buildID: ranID, want: "debug/deep/x"},
		{name: "name alone", script: "cp $B/ran prog; touch -t 200001010000 prog", want: "prog", inferred: true},
		{name: "written since", script: "cp $B/ran prog", rejected: true},
		{name: "namesake in a debug folder", script: "cp $B/ran debug/prog; touch -t 200001010000 debug/prog"},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := arrange(t, built, c.script)
			m := &profile.Mapping{Path: dir + "/prog", Start: 0x10000, End: 0x90000, BuildID: c.buildID}
			p := &profile.Profile{Mappings: []*profile.Mapping{m}, RecordedBy: time.Now().Add(-time.Hour)}
			match := finderIn(t, dir).For(p).Find(m)
			got := ""
			if match.Err == nil {
				got, _ = filepath.Rel(dir, match.Module.Path)
			}
			if got != c.want || (match.Inferred != "") != c.inferred || (len(match.Rejected) > 0) != c.rejected {
				t.Errorf("got %q in %+v, want %+v", got, match, c)
			}
		})
	}
}

func TestAReplacedFileIsKnownByItsInode(t *testing.T) {
	dir := arrange(t, builds(t), "cp $B/ran-no-id kept; cp $B/other-no-id prog")
	info, err := os.Stat(dir + "/kept")
	if err != nil {
		t.Fatal(err)
	}
	m := &profile.Mapping{Path: dir + "/prog", Start: 0x10000, End: 0x90000, File: statusOf(info).id}
	if m.File.Inode == 0 {
		t.Skip("this system has no inodes")
	}
	host, _ := os.Hostname()
	p := &profile.Profile{Mappings: []*profile.Mapping{m}, Host: profile.Host{Name: host}, RecordedBy: time.Now().Add(time.Hour)}
	if match := finderIn(t, dir).For(p).Find(m); match.Err != nil || match.Module.Path != dir+"/kept" || match.Inferred != "" {
		t.Errorf("with the old file beside the new: %+v", match)
	}
	if err := os.Remove(dir + "/kept"); err != nil {
		t.Fatal(err)
	}
	if match := finderIn(t, dir).For(p).Find(m); match.Err == nil {
		t.Errorf("%s is taken for the file that it replaced", match.Module.Path)
	}
}

func TestWhichDebugFileFits(t *testing.T) {
	built := builds(t)
	const linked = `split() { objcopy --only-keep-debug $B/$1 $2; }
		link() { split $1 x.dbg; objcopy -S --add-gnu-debuglink=x.dbg $B/$1 prog; }
		`
	for _, c := range []struct {
		name, script, want string
		unfit              bool
	}{
		{"beside", "link ran", "x.dbg", false},
		{"in .debug", "link ran; mkdir .debug; mv x.dbg .debug", ".debug/x.dbg", false},
		{"by build ID", "link ran; mv x.dbg debug/deep/y", "debug/deep/y", false},
		{"by CRC", "link ran-no-id", "x.dbg", false},
		{"absent", "link ran; rm x.dbg", "", false},
		{"other build ID", "link ran; split other x.dbg", "", true},
		{"other CRC", "link ran-no-id; split other-no-id x.dbg", "", true},
		{"stale link and a right file", "link ran; mv x.dbg debug/y; split other x.dbg", "debug/y", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := arrange(t, built, linked+c.script)
			m, err := finderIn(t, dir).Open(dir + "/prog")
			if err != nil {
				t.Fatal(err)
			}
			got := ""
			if file := m.DebugFile(); file != nil {
				got, _ = filepath.Rel(dir, file.Path)
			}
			unfit := slices.ContainsFunc(m.Diagnostics(), func(d diagnostic.Diagnostic) bool { return d.Code == "unfit-debug-file" })
			if got != c.want || unfit != c.unfit || m.HasLines() != (c.want != "") {
				t.Errorf("got %q and %v, want %+v", got, m.Diagnostics(), c)
			}
		})
	}
}
