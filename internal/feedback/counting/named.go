package counting

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/proflens/proflens/profile"
)

// PageSize is the unit in which code is mapped.
const PageSize = 4096

// SelectNamed keeps the file that the recordings call name, by its path or its base name. Its
// link address is unknown, so its code is taken to start at the usual one: the second page.
func (c *Counts) SelectNamed(name string) (*Selection, error) {
	named, err := c.filesCalled(name)
	if err := cmp.Or(c.CheckComplete(), err); err != nil {
		return nil, err
	}
	attributions, firstPage := c.Attributions(), uint64(Outside)
	for i, m := range c.Files {
		if slices.Contains(named, m) {
			firstPage = min(firstPage, whole(m).Offset)
			attributions[i] = Attribution{Address: func(offset uint64) (uint64, bool) { return offset - firstPage + PageSize, true }}
		}
	}
	x := c.Select(attributions)
	return x, x.CheckNotEmpty(name)
}

// filesCalled returns the mappings of one build, or none.
func (c *Counts) filesCalled(name string) ([]*profile.Mapping, error) {
	named := slices.DeleteFunc(slices.Clone(c.Files), func(m *profile.Mapping) bool { return m.Kernel || m.Path != name })
	if len(named) == 0 {
		named = slices.DeleteFunc(slices.Clone(c.Files), func(m *profile.Mapping) bool {
			return m.Kernel || m.Path == "" || m.DSO() != path.Base(name)
		})
	}
	for _, m := range named {
		first := named[0]
		id, firstID := strings.TrimRight(m.BuildID, "0"), strings.TrimRight(first.BuildID, "0")
		switch {
		case m.End == 0:
			return nil, fmt.Errorf("the recording does not say where %s was mapped; "+
				"give the file itself with --binary, or run perf script with --show-mmap-events", name)
		case id != "" && firstID != "" && id != firstID, cmp.Or(id, firstID) == "" && m.Path != first.Path:
			return nil, fmt.Errorf("%s names two files, %s and %s; give the whole path, or the file itself, with --binary",
				name, describe(first), describe(m))
		}
	}
	return named, nil
}

func describe(m *profile.Mapping) string {
	if m.BuildID == "" {
		return m.Path
	}
	return fmt.Sprintf("%s (build ID %s)", m.Path, m.BuildID)
}

// Whereabouts names the binaries that hold the most samples.
func (c *Counts) Whereabouts() string {
	attributions := c.Attributions()
	for i, m := range c.Files {
		if attributions[i].Reason == "" {
			attributions[i].binary = m.Path
		}
	}
	if x := c.Select(attributions); len(x.others) > 0 {
		return "of the samples, " + x.listOthers()
	}
	return "no sample is in a program"
}
