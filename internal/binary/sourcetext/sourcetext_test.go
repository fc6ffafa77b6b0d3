package sourcetext

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/proflens/proflens/internal/testing/testenv"
	"github.com/proflens/proflens/profile"
)

func TestLine(t *testing.T) {
	dir, recorded := t.TempDir(), time.Now()
	write := func(name string, age time.Duration) string {
		path := testenv.WriteFile(t, dir, name, "int f() {\r\n\treturn  1;\r\n}\r\n")
		if err := os.Chtimes(path, time.Time{}, recorded.Add(-age)); err != nil {
			t.Fatal(err)
		}
		return path
	}
	source, binary, notes, link := write("a.c", 2*time.Hour), write("a", time.Hour),
		write("notes", 2*time.Hour), filepath.Join(dir, "link.c")
	if err := os.Symlink(notes, link); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		source, binary string
		line           int
		want           string
	}{
		"as compiled":            {source, binary, 2, "return 1;"},
		"past the end":           {source, binary, 9, ""},
		"no line":                {source, binary, 0, ""},
		"edited since the build": {write("b.c", time.Minute), binary, 2, ""},
		"rebuilt since the run":  {source, write("b", -time.Hour), 2, ""},
		"built elsewhere":        {source, filepath.Join(dir, "absent"), 2, ""},
		"not source code":        {notes, binary, 2, ""},
		"a link to other text":   {link, binary, 2, ""},
	} {
		l := &profile.Location{Mapping: &profile.Mapping{Path: c.binary}, Frames: []profile.Frame{{File: c.source, Line: c.line}}}
		if got := new(Reader).Line(&profile.Profile{RecordedBy: recorded}, l); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
