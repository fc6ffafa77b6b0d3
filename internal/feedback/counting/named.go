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

// SelectNamed keeps the file that the recordings call name, by its path, its base name or its build ID. Its
// link address is unknown, so its code is taken to start at the usual one: the second page.
func (c *Counts) SelectNamed(name string) (*Selection, *Reduced, error) {
	named, err := c.filesCalled(name)
	if err := cmp.Or(c.CheckComplete(), err); err != nil {
		return nil, nil, err
	}
	byAddress, byOffset, firstPage := c.Attributions(), c.Attributions(), uint64(Outside)
	for i, m := range c.Files {
		switch {
		case !slices.Contains(named, m):
		case m.Doubt != "":
			byAddress[i], byOffset[i] = Attribution{Reason: Doubtful}, Attribution{Reason: Doubtful}
		default:
			firstPage = min(firstPage, whole(m).Offset)
			byAddress[i] = Attribution{Address: func(offset uint64) (uint64, bool) { return offset - firstPage + PageSize, true }}
			byOffset[i] = Attribution{Address: func(offset uint64) (uint64, bool) { return offset, true }}
		}
	}
	x := c.Select(byAddress)
	return x, c.Reduce(byOffset, firstPage), x.CheckNotEmpty(name)
}

// filesCalled returns the mappings of one build, or none.
func (c *Counts) filesCalled(name string) (named []*profile.Mapping, err error) {
	where := func(chosen func(*profile.Mapping) bool) []*profile.Mapping {
		return slices.DeleteFunc(slices.Clone(c.Files), func(m *profile.Mapping) bool { return m.Kernel || m.Path == "" || !chosen(m) })
	}
	named = where(func(m *profile.Mapping) bool { return m.Path == name || SameID(m.BuildID, strings.ToLower(name)) })
	if len(named) == 0 {
		named = where(func(m *profile.Mapping) bool { return m.DSO() == path.Base(name) })
	}
	// A copy under another name is the same code.
	named = where(func(m *profile.Mapping) bool {
		return slices.ContainsFunc(named, func(n *profile.Mapping) bool { return n == m || SameID(n.BuildID, m.BuildID) })
	})
	for i, m := range named {
		if m.End == 0 {
			return nil, fmt.Errorf("the recording does not say where %s was mapped; "+
				"give the file itself with --binary, or run perf script with --show-mmap-events", name)
		}
		if at := slices.IndexFunc(named[:i], func(n *profile.Mapping) bool { return differ(n, m) }); at >= 0 {
			return nil, fmt.Errorf("%s names two files, %s and %s; give the whole path, the build ID or the file itself with --binary",
				name, describe(named[at]), describe(m))
		}
	}
	return named, nil
}

// SameID allows for the zeros with which old recordings pad a build ID.
func SameID(a, b string) bool {
	return a != "" && b != "" && strings.TrimRight(a, "0") == strings.TrimRight(b, "0")
}

func differ(a, b *profile.Mapping) bool {
	switch {
	case a.Fingerprint != "" && b.Fingerprint != "":
		return a.Fingerprint != b.Fingerprint
	case a.BuildID != "" && b.BuildID != "":
		return !SameID(a.BuildID, b.BuildID)
	}
	return a.BuildID+b.BuildID == "" && a.Path != b.Path
}

func describe(m *profile.Mapping) string {
	if m.BuildID == "" {
		return m.Path
	}
	return fmt.Sprintf("%s (build ID %s)", m.Path, m.BuildID)
}

// byPath selects nothing, and accounts for each file under its path.
func (c *Counts) byPath() *Selection {
	attributions := c.Attributions()
	for i, m := range c.Files {
		if attributions[i].Reason == "" {
			attributions[i].binary = m.Path
		}
	}
	return c.Select(attributions)
}

// Busiest returns the path of the file that holds the most ranges, or "". Stacks differ too much in length to go by.
func (c *Counts) Busiest() string {
	for _, other := range c.byPath().RangeAccount().Elsewhere {
		if m := (profile.Mapping{Path: other.Name}); !m.Anonymous() && !strings.HasPrefix(m.Path, "[") {
			return other.Name
		}
	}
	return ""
}

// Whereabouts names the binaries that hold the most samples.
func (c *Counts) Whereabouts() string {
	if x := c.byPath(); len(x.others) > 0 {
		return "of the samples, " + x.listOthers()
	}
	return "no sample is in a program"
}
