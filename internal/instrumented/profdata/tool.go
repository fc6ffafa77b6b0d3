package profdata

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/binary/toolpath"
	"github.com/proflens/proflens/internal/instrumented"
	"github.com/proflens/proflens/internal/warn"
)

// A versionError is for a file that only another LLVM's tools can read.
type versionError struct {
	format  string
	version uint64
}

func (e *versionError) Error() string {
	release := "an LLVM after 23"
	switch {
	case e.format == FormatIndexed && e.version == withShortHashes+1:
		release = "LLVM 23"
	case e.format == FormatRaw && e.version == 5:
		release = "LLVM 10 to 12"
	case e.format == FormatRaw && (e.version == 6 || e.version == 7):
		release = "LLVM 13"
	case e.version < 5:
		release = "an LLVM before 10"
	}
	return fmt.Sprintf("version %d of the %s format, from %s", e.version, e.format, release)
}

// convert tries each installed llvm-profdata, since each reads only its own raw version.
// It asks for the text form, which has no versions.
func convert(data []byte, unknown *versionError) (*instrumented.Profile, diagnostic.List, error) {
	// llvm-profdata takes its standard input for an empty profile, and succeeds.
	file, err := os.CreateTemp("", "proflens-*.profile")
	if err != nil {
		return nil, nil, err
	}
	defer os.Remove(file.Name())
	if _, err := file.Write(data); errors.Join(err, file.Close()) != nil {
		return nil, nil, fmt.Errorf("this is %w, and it cannot be copied to %s for llvm-profdata", unknown, os.TempDir())
	}
	for tool := range toolpath.All("llvm-profdata") {
		text, err := exec.Command(tool, "merge", "--text", "-o", "-", file.Name()).Output()
		if err != nil || len(text) == 0 {
			continue
		}
		p, err := readText(bytes.NewReader(text))
		if err != nil {
			return nil, nil, fmt.Errorf("this is %w, and what %s makes of it cannot be read: %w", unknown, tool, err)
		}
		p.Format, p.Version = unknown.format, fmt.Sprint(unknown.version)
		return p, diagnostic.List{warn.ReadByProfdata.New(unknown.Error(), tool)}, nil
	}
	return nil, nil, fmt.Errorf("offset 8: this is %w, and no llvm-profdata on PATH reads it; "+
		"install that release's (for rustc, rustup component add llvm-tools), or give the output of its 'merge --text'", unknown)
}
