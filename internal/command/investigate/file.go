package investigate

import (
	"bytes"
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// A file is one that a build ran, read or looked for.
type file struct {
	Path string `json:"path"`
	Role role   `json:"role"`
	// Digest is empty if there is no such file.
	Digest string `json:"digest,omitempty"`
	// Image and Copy are only for a file that another build does not share.
	// Image is a digest without what may differ between two copies of one build.
	Image string `json:"image,omitempty"`
	Copy  string `json:"copy,omitempty"`
}

type role string

const (
	program role = "program"
	library role = "library"
	// link is a name by which a program or a library was found.
	link        role = "link"
	input       role = "input"
	otherLayout role = "layout"
)

// largestRead is the size beyond which an input is known by its size and time, to keep resuming quick.
const largestRead = 64 << 20

func newFile(path string, role role) *file {
	f := &file{Path: path, Role: role}
	if info, err := os.Stat(path); err == nil && role == input && info.Size() > largestRead {
		f.Digest = digest(fmt.Sprint(info.Size(), info.ModTime().UnixNano()))
	} else {
		f.Digest, _ = fileDigest(path)
	}
	return f
}

func (f *file) hasChanged() bool { return newFile(f.Path, f.Role).Digest != f.Digest }

func (f *file) isCode() bool { return f.Role == program || f.Role == library }

func isELF(path string) bool {
	file, err := elf.Open(path)
	return err == nil && file.Close() == nil
}

// imageDigest leaves out debug information and build IDs, which differ between
// builds of the same code. It is empty for a file that is not ELF.
func imageDigest(path string) string {
	file, err := elf.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	if len(file.Sections) == 0 {
		return ""
	}
	hash := sha256.New()
	for _, section := range file.Sections {
		if section.Flags&elf.SHF_ALLOC != 0 && section.Type != elf.SHT_NOTE && section.Type != elf.SHT_NOBITS {
			if _, err := io.Copy(hash, section.Open()); err != nil {
				return ""
			}
		}
	}
	return digest(string(hash.Sum(nil)))
}

// textDigest is the same for two wrapper scripts that differ only in the build that they start.
// It is empty for a file that is no short text.
func textDigest(path string, ownNames []string) string {
	const longest = 64 << 10
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > longest {
		return ""
	}
	text, err := os.ReadFile(path)
	if err != nil || bytes.ContainsRune(text, 0) {
		return ""
	}
	var names []string
	for _, name := range ownNames {
		names = append(names, regexp.QuoteMeta("/"+filepath.Base(name)))
	}
	return digest(string(regexp.MustCompile(`(`+strings.Join(names, "|")+`)\b`).ReplaceAll(text, []byte("/{}"))))
}
