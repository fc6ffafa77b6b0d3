package size

import (
	"bytes"
	"debug/elf"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/binary/elffile"
)

// The reasons for which a file is no unit of code.
var (
	errAbsent    = errors.New("absent")
	errDebugFile = errors.New("a debug file, without the code")
	errBitcode   = errors.New("the compiler's intermediate form, not yet code")
)

// A container is a file on disk: an archive, or a single unit whose name is "".
type container struct {
	path    string
	archive bool
	// namesakes has the keys in members of those that share each name.
	namesakes map[string][]string
	members   map[string]elffile.Member
	releases  []func() error
	err       error
}

func openContainer(path string) *container {
	c := &container{path: path, namesakes: map[string][]string{}, members: map[string]elffile.Member{}}
	c.err = elffile.Guard(c.list)
	return c
}

func (c *container) list() error {
	data, err := c.read(c.path)
	if err != nil {
		return err
	}
	members := []elffile.Member{{Data: data}}
	c.archive = elffile.IsArchive(data)
	if c.archive {
		members, err = elffile.Members(data)
	}
	for _, member := range members {
		// A thin archive's paths may lead to another folder on each side.
		name := member.Name[strings.LastIndexByte(member.Name, '/')+1:]
		key := numbered(name, len(c.namesakes[name])+1)
		c.namesakes[name], c.members[key] = append(c.namesakes[name], key), member
	}
	return err
}

func (c *container) read(path string) ([]byte, error) {
	data, _, release, err := elffile.Map(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errAbsent
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, cause.Err
	} else if err != nil {
		return nil, elffile.ErrNotELF
	}
	c.releases = append(c.releases, release)
	return data, nil
}

func (c *container) close() {
	for _, release := range c.releases {
		_ = release() // nothing was written
	}
}

// open returns a unit. Its errors name no file, since the caller does.
func (c *container) open(name string) (*elffile.File, error) {
	member, present := c.members[name]
	if c.err != nil {
		return nil, c.err
	} else if !present {
		return nil, errAbsent
	}
	label := c.path
	if c.archive {
		label += "(" + name + ")"
	}
	if c.archive && member.Data == nil {
		path := member.Name
		if !filepath.IsAbs(path) {
			path = filepath.Join(filepath.Dir(c.path), path)
		}
		var err error
		if member.Data, err = c.read(path); err != nil {
			return nil, err
		}
	}
	file, err := elffile.FromBytes(label, member.Data)
	switch {
	case bytes.HasPrefix(member.Data, []byte("BC\xc0\xde")):
		return nil, errBitcode
	case err != nil:
		return nil, errors.Unwrap(err)
	case file.DebugOnly() || file.Has(".debug_info.dwo") && !hasCode(file) && !file.Has(".debug_info"):
		return nil, errDebugFile
	case !hasCode(file) && slices.ContainsFunc(file.Sections, func(s *elf.Section) bool { return strings.HasPrefix(s.Name, ".gnu.lto_") }):
		return nil, errBitcode
	}
	return file, file.Check()
}

func hasCode(file *elffile.File) bool {
	return len(file.CodeSegments()) > 0 || slices.ContainsFunc(file.Sections,
		func(s *elf.Section) bool { return elffile.IsCode(s) && s.Size > 0 })
}

// isNotCode reports whether a file that cannot be measured was never meant to
// be, as a build's logs, sources and debug files are not.
func isNotCode(name string, err error) bool {
	extension := filepath.Ext(name)
	mustBeCode := extension == ".o" || extension == ".ko" || extension == ".a"
	return errors.Is(err, errAbsent) || errors.Is(err, errDebugFile) || errors.Is(err, elffile.ErrNotELF) && !mustBeCode
}
