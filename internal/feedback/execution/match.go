package execution

import (
	"cmp"
	"debug/elf"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/binary/module"
	"github.com/proflens/proflens/internal/feedback/counting"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile"
)

// A matcher finds the binaries behind the files of some Counts.
type matcher struct {
	*counting.Counts
	finder   *module.Finder
	searches map[*profile.Profile]*module.Recording
}

func newMatcher(c *counting.Counts, finder *module.Finder) *matcher {
	return &matcher{c, finder, map[*profile.Profile]*module.Recording{}}
}

func (m *matcher) search(file int) *module.Recording {
	p := m.Recordings[file]
	if m.searches[p] == nil {
		m.searches[p] = m.finder.For(p)
	}
	return m.searches[p]
}

func (m *matcher) find(file int) *module.Match { return m.search(file).Find(m.Files[file]) }

// A translation turns an offset in one of the files into a link-time address.
type translation = func(offset uint64) (uint64, bool)

func (m *matcher) translationOf(file int, match *module.Match) translation {
	mapping := m.Files[file]
	return func(offset uint64) (uint64, bool) { return match.Address(offset - mapping.Offset + mapping.Start) }
}

// selectCode is Select for the addresses that are the binary's code.
func (m *matcher) selectCode(binary *Binary, attributions []counting.Attribution) *counting.Selection {
	for i := range attributions {
		if translate := attributions[i].Address; translate != nil {
			attributions[i].Address = func(offset uint64) (uint64, bool) {
				address, ok := translate(offset)
				return address, ok && binary.File.CodeSection(address) != nil
			}
		}
	}
	return m.Select(attributions)
}

// execution is that of the binary at path.
func (m *matcher) execution(path string) (*Execution, error) {
	named, err := m.finder.Open(path)
	if err != nil {
		return nil, err
	}
	binary, attributions := &Binary{Module: named, Name: path, kernel: isVmlinux(named.File)}, m.Attributions()
	var mismatch error
	for i, mapping := range m.Files {
		translate, err := m.translate(i, binary, named)
		mismatch = cmp.Or(mismatch, err)
		switch {
		case err != nil && mapping.Doubt != "":
			attributions[i] = counting.Attribution{Reason: counting.Doubtful}
		case err != nil:
			attributions[i] = counting.Attribution{Reason: counting.OtherBuild}
		case translate != nil:
			attributions[i] = counting.Attribution{Address: translate}
		}
	}
	x := m.selectCode(binary, attributions)
	if mismatch != nil && x.Accounts.Samples.Used == 0 {
		return nil, fmt.Errorf("%w; give the build that ran with --binary, or record this one", mismatch)
	} else if mismatch != nil {
		binary.doubts.Add(warn.SamplesOfOtherBuild.New(mismatch))
	}
	e, err := newExecution(x, binary)
	if err != nil {
		return nil, err
	}
	e.recorded, e.attributions = m.Counts, attributions
	return e, nil
}

// translate returns nil for a file that has nothing to do with the named one,
// and an error for one that has its name but not its code. Where the search finds
// a fuller copy of the build, that becomes the binary.
func (m *matcher) translate(file int, binary *Binary, named *module.Module) (translation, error) {
	mapping := m.Files[file]
	if mapping.Kernel {
		return m.translateKernel(file, binary)
	}
	if counting.Unmapped(mapping) && len(m.Recordings[file].Mappings) == 0 && named.File.Type == elf.ET_EXEC {
		binary.doubts.Add(warn.AddressesTakenAsLinked.New(warn.Subject(binary.Name)))
		return func(address uint64) (uint64, bool) { return address, true }, nil
	}
	resolved, _ := filepath.EvalSymlinks(binary.Name)
	sameName := slices.Contains([]string{filepath.Base(binary.Name), filepath.Base(resolved)}, mapping.DSO())
	sameID := mapping.BuildID != "" && strings.TrimRight(mapping.BuildID, "0") == strings.TrimRight(named.File.BuildID, "0")
	if mapping.Path == "" || mapping.Anonymous() || !sameName && !sameID && mapping.BuildID != "" {
		return nil, nil
	}
	match := m.find(file)
	found := match.Err == nil && match.Module.File != nil && sameBuild(match.Module, named)
	switch {
	case found:
		if binary.File.DebugOnly() || !binary.HasLines() && !match.Module.File.DebugOnly() {
			binary.Module = match.Module
		}
		if match.Inferred != "" {
			binary.doubts.Add(warn.ConvertedBinaryInferred.New(warn.Subject(binary.Name), match.Inferred))
		}
		return m.translationOf(file, match), nil
	case !sameName && !sameID:
		return nil, nil
	}
	if err := m.search(file).Check(mapping, named); err != nil {
		return nil, err
	}
	if mapping.Doubt != "" || mapping.End == 0 || named.File.DebugOnly() {
		return nil, cmp.Or(match.Err, fmt.Errorf("%s is not the %s that was recorded", binary.Name, mapping.Path))
	}
	return named.File.Address, nil
}

func sameBuild(found, named *module.Module) bool {
	switch {
	case found.File == named.File:
		return true
	case named.File.DebugOnly():
		return found.DebugFile() == named.File || found.File.BuildID != "" && found.File.BuildID == named.File.BuildID
	case found.File.BuildID != named.File.BuildID:
		return false
	}
	text := named.File.Section(".text")
	return found.File.DebugOnly() || text != nil && slices.Equal(found.Code(text.Addr, text.Size), named.Code(text.Addr, text.Size))
}

// Each visits the execution of each binary that is found, has lines and fits, with its lines looked up.
func Each(c *counting.Counts, finder *module.Finder, visit func(*Execution)) error {
	m := newMatcher(c, finder)
	return elffile.Guard(func() error {
		matches := make([]*module.Match, len(m.Files))
		var modules []*module.Module
		for i, mapping := range m.Files {
			if mapping.Kernel {
				continue
			}
			matches[i] = m.find(i)
			if found := matches[i].Module; found != nil && found.File != nil && !slices.Contains(modules, found) && found.HasLines() {
				modules = append(modules, found)
			}
		}
		for _, found := range modules {
			binary, attributions := &Binary{Module: found, Name: found.Path}, m.Attributions()
			for i, match := range matches {
				if match != nil && match.Module == found {
					attributions[i], binary.Mapping = counting.Attribution{Address: m.translationOf(i, match)}, m.Files[i]
				}
			}
			if e, err := newExecution(m.selectCode(binary, attributions), binary); err == nil {
				e.Locate(e.Functions...)
				visit(e)
			}
		}
		return nil
	})
}
