// Package sourcetext quotes the source lines that a profile points at, where
// the file on disk is likely to be the one that was compiled.
package sourcetext

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/proflens/proflens/profile"
)

const (
	mostFileBytes = 32 << 20
	mostLineRunes = 160
)

// A profile may name any file, and a report is made to be sent to others, so
// only what is plainly source code is read.
var extensions = strings.Fields(".c .cc .cpp .cxx .c++ .h .hh .hpp .hxx .inc .inl .ipp .tcc .m .mm .s .asm .go .rs .swift .zig .d .f .f90")

// A Reader remembers the files that it has read. Its zero value is ready.
type Reader struct {
	modified map[string]time.Time
	lines    map[string][]string
}

// Line returns the text of a location's innermost line, or "". The source file
// must be no newer than the binary, and the binary no newer than the recording.
func (r *Reader) Line(p *profile.Profile, l *profile.Location) string {
	if l.Mapping == nil || len(l.Frames) == 0 {
		return ""
	}
	frame := l.Frames[0]
	if !filepath.IsAbs(frame.File) || !isSource(frame.File) {
		return ""
	}
	if r.lines == nil {
		r.modified, r.lines = map[string]time.Time{}, map[string][]string{}
	}
	written, built := r.modTime(frame.File), r.modTime(l.Mapping.Path)
	if written.IsZero() || written.After(built) || built.After(p.RecordedBy) {
		return ""
	}
	lines, known := r.lines[frame.File]
	if !known {
		lines = readLines(frame.File)
		r.lines[frame.File] = lines
	}
	if frame.Line < 1 || frame.Line > len(lines) {
		return ""
	}
	text := []rune(strings.Join(strings.Fields(lines[frame.Line-1]), " "))
	if len(text) > mostLineRunes {
		return string(text[:mostLineRunes]) + "…"
	}
	return string(text)
}

func isSource(path string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(path)))
}

// modTime is zero for all but a regular file.
func (r *Reader) modTime(path string) time.Time {
	modified, known := r.modified[path]
	if !known {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			modified = info.ModTime()
		}
		r.modified[path] = modified
	}
	return modified
}

func readLines(path string) []string {
	path, err := filepath.EvalSymlinks(path)
	if err != nil || !isSource(path) {
		return nil
	}
	if info, err := os.Stat(path); err != nil || info.Size() > mostFileBytes {
		return nil
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	return strings.Split(strings.TrimPrefix(string(content), "\ufeff"), "\n")
}
