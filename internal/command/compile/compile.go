// Package compile builds a program from a profile with the user's own command,
// and keeps each build. Start at [Builder.Build].
package compile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/proflens/proflens/internal/stream/atomicfile"
)

// A Builder runs a shell command, in the working directory, in which {profile}
// is the profile to build with, {out} the file or directory to make, and
// {layout} a seed. It keeps the builds in Dir.
type Builder struct{ Command, Dir string }

// Check finds what is wrong with a compile command before any time is spent.
func Check(command string, layouts int) error {
	switch {
	case layouts > 0 && !Has(command, "layout"):
		return errors.New("--layouts: write {layout} in the compile command, where the linker's seed goes")
	case !Has(command, "profile"):
		return errors.New("--compile: write {profile} where the profile goes, as in -fprofile-sample-use={profile}")
	case !Has(command, "out"):
		return errors.New("--compile: write {out} where the file or directory to make goes, as in -o {out}")
	}
	if err := CheckSyntax(command); err != nil {
		return fmt.Errorf("--compile: %w", err)
	}
	return nil
}

// LogName is the file beside {out} that holds what the command printed.
const LogName = "log.txt"

// A Failure is a build that ran and made nothing.
type Failure struct {
	// How says how it ended, and Log names the file with all that it printed.
	How, Log string
}

func (f *Failure) Error() string {
	return fmt.Sprintf("the compile command %s; its output is in %s%s", f.How, f.Log, LastLines(f.Log))
}

// building makes callers that want the same build wait for one another.
var building sync.Map

// Build returns the absolute path of what the command made of a profile. It
// runs the command only if Dir has no finished build with the same
// [Fingerprint], profile contents and layout. Calls may overlap.
func (b Builder) Build(ctx context.Context, profile string, layout int) (out string, err error) {
	if profile, err = Readable(profile, b.Dir); err != nil {
		return "", err
	}
	if profile, err = filepath.Abs(profile); err != nil {
		return "", err
	}
	entry, err := b.entry(profile, layout)
	if err != nil {
		return "", err
	}
	lock, _ := building.LoadOrStore(entry, &sync.Mutex{})
	lock.(*sync.Mutex).Lock()
	defer lock.(*sync.Mutex).Unlock()
	if out, ok := finished(entry); ok {
		return out, nil
	}
	dir, err := attempt(entry)
	if err != nil {
		return "", err
	}
	out, log := filepath.Join(dir, "out"), filepath.Join(dir, LogName)
	status, err := Shell(ctx, Fill(b.Command, map[string]string{"profile": profile, "out": out, "layout": strconv.Itoa(layout)}), log)
	switch {
	case err != nil:
		return "", err
	case status != 0:
		return "", &Failure{fmt.Sprintf("exited with status %d", status), log}
	case !made(out):
		return "", &Failure{"put nothing at {out}", log}
	}
	return out, atomicfile.Write(entry, func(w io.Writer) error {
		_, err := io.WriteString(w, filepath.Base(dir))
		return err
	})
}

// entry is the path of the file that names a build's directory once it is whole.
func (b Builder) entry(profile string, layout int) (string, error) {
	contents, err := Contents(profile)
	if err != nil {
		return "", err
	}
	if !Has(b.Command, "layout") {
		layout = 0
	}
	return filepath.Abs(filepath.Join(b.Dir, Digest(Fingerprint(b.Command), contents, strconv.Itoa(layout))+".done"))
}

func finished(entry string) (out string, ok bool) {
	name, err := os.ReadFile(entry)
	out = filepath.Join(filepath.Dir(entry), filepath.Base(string(name)), "out")
	return out, err == nil && made(out)
}

func made(out string) bool {
	info, err := os.Stat(out)
	if err == nil && info.IsDir() {
		entries, _ := os.ReadDir(out)
		return len(entries) > 0
	}
	return err == nil && info.Size() > 0
}

// attempt makes a directory that no earlier attempt used, because a compiler
// may outlive the run that started it. A build is never moved, since it may
// hold its own path.
func attempt(entry string) (string, error) {
	if err := os.MkdirAll(filepath.Dir(entry), 0o755); err != nil {
		return "", err
	}
	for n := 1; ; n++ {
		dir := fmt.Sprintf("%s-%d", strings.TrimSuffix(entry, ".done"), n)
		if err := os.Mkdir(dir, 0o755); !errors.Is(err, os.ErrExist) {
			return dir, err
		}
		_ = os.RemoveAll(filepath.Join(dir, "out")) // it is unfinished; the log stays
	}
}
