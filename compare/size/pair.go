package size

import (
	"cmp"
	"debug/elf"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/warn"
)

// A pair is a unit of code that was measured on both sides.
type pair struct {
	name string
	// entry and members lead back to the unit. They are zero for one that only figures name.
	entry   entry
	members [2]string
	linked  bool
	rows    []*Row
}

func (t *trees) measureEntry(e entry, metric Metric, found *findings) error {
	containers := [2]*container{openContainer(e.paths[base]), openContainer(e.paths[test])}
	defer containers[base].close()
	defer containers[test].close()
	pairs := [][2]string{{}}
	b, s := containers[base], containers[test]
	switch {
	case b.archive && s.archive && b.err == nil && s.err == nil:
		pairs = memberPairs(containers)
	case b.archive || s.archive:
		return leaveOutArchive(e, containers, found)
	}
	for _, members := range pairs {
		member := members[base]
		p := &pair{name: unitName(e, member), entry: e, members: members}
		units, errs := t.measureUnits(p, containers, metric)
		switch {
		case errs[base] == nil && errs[test] == nil:
			found.addPair(p, units)
		case e.name == "" && member == "":
			return refusal(e, errs)
		case !isNotCode(cmp.Or(member, e.name), errs[base]) || !isNotCode(cmp.Or(member, e.name), errs[test]):
			found.leaveOut(p.name, errs)
		}
	}
	return nil
}

// leaveOutArchive is for an archive whose counterpart has no members to match.
func leaveOutArchive(e entry, containers [2]*container, found *findings) error {
	var errs [2]error
	for side, c := range containers {
		errs[side] = c.err
		if c.err == nil && !c.archive {
			errs[side] = errors.New("not an archive, as it is on the other side")
		}
	}
	if e.name == "" {
		return refusal(e, errs)
	}
	found.leaveOut(e.name, errs)
	return nil
}

// refusal is the error for two files that the user named.
func refusal(e entry, errs [2]error) error {
	side := slices.IndexFunc(errs[:], func(err error) bool { return err != nil })
	if errors.Is(errs[side], errStripped) {
		return fmt.Errorf("%s: %w; give the unstripped file, or its debug file's directory with --debug-dir", e.paths[side], errs[side])
	}
	return fmt.Errorf("%s: %w", e.paths[side], errs[side])
}

func unitName(e entry, member string) string {
	switch {
	case e.name == "":
		return cmp.Or(member, filepath.Base(e.paths[test]))
	case member == "":
		return e.name
	}
	return e.name + "(" + member + ")"
}

func (t *trees) measureUnits(p *pair, containers [2]*container, metric Metric) (units [2]*unit, errs [2]error) {
	var both sync.WaitGroup
	for side, c := range containers {
		both.Go(func() {
			errs[side] = elffile.Guard(func() error {
				file, err := c.open(p.members[side])
				if err == nil {
					units[side], err = measureUnit(t.finders[side].Adopt(file, c.path), metric)
				}
				return err
			})
		})
	}
	both.Wait()
	return units, errs
}

func (f *findings) addPair(p *pair, units [2]*unit) {
	p.linked = units[base].kind != elf.ET_REL && units[test].kind != elf.ET_REL
	p.match([2][]*function{units[base].functions, units[test].functions})
	f.pairs = append(f.pairs, p)
	for side, u := range units {
		f.sections[side].add(u.sections)
		f.diagnostics.Add(u.diagnostics...)
	}
	if units[base].machine != units[test].machine {
		f.diagnostics.Add(warn.SizeMachines.New(warn.Subject(p.name), units[base].machine, units[test].machine))
	}
}

func (f *findings) leaveOut(name string, errs [2]error) {
	for side, err := range errs {
		if err != nil {
			f.missing = append(f.missing, Missing{name, sideNames[side], err.Error()})
		}
	}
}
