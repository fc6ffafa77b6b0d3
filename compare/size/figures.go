package size

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/proflens/proflens/compare/size/internal/figures"
	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
)

// applyFigures compares the figures of two CSV files. The binaries, if there
// are any, add what figures lack: aliases, code, and which files are unsound.
func applyFigures(binaries *findings, paths [2]string, column Metric) (*findings, Metric, error) {
	found := &findings{missing: binaries.missing, sections: binaries.sections, diagnostics: binaries.diagnostics}
	tables, err := readFigures(paths, string(column))
	if err != nil {
		return nil, "", err
	}
	byFile := map[string]*[2][]figures.Figure{}
	for side, table := range tables {
		found.diagnostics.Add(table.Diagnostics...)
		for _, figure := range table.Figures {
			if byFile[figure.File] == nil {
				byFile[figure.File] = &[2][]figures.Figure{}
			}
			byFile[figure.File][side] = append(byFile[figure.File][side], figure)
		}
	}
	built := map[string]*pair{}
	for _, p := range binaries.pairs {
		built[p.name] = p
		if len(binaries.pairs) == 1 {
			built[""] = p
		}
	}
	unsound := map[string]bool{}
	for _, m := range binaries.missing {
		unsound[m.Name] = true
	}
	for _, file := range slices.Sorted(maps.Keys(byFile)) {
		if !unsound[file] {
			found.addFigures(file, *byFile[file], cmp.Or(built[file], &pair{}))
		}
	}
	return found, Metric(cmp.Or(tables[base].Column, "units")), nil
}

func readFigures(paths [2]string, column string) (tables [2]*figures.Table, err error) {
	var file *figures.File
	for side, path := range paths {
		if file == nil || path != paths[base] {
			if file, err = figures.Open(path); err != nil {
				return tables, err
			}
		}
		wanted := column
		if paths[base] == paths[test] && column == "" {
			if tables[side], err = file.Table(sideNames[side]); err == nil {
				tables[side].Column = ""
				continue
			}
		} else if side == test && column == "" && tables[base].Chosen {
			wanted = tables[base].Column
		}
		if tables[side], err = file.Table(wanted); err != nil {
			return tables, err
		}
	}
	if tables[base].HasFiles != tables[test].HasFiles {
		return tables, fmt.Errorf("only one of %s and %s has a column of files; give both the same columns", paths[base], paths[test])
	}
	if b, t := tables[base].Column, tables[test].Column; b != "" && t != "" && !strings.EqualFold(b, t) {
		tables[test].Diagnostics.Add(warn.FigureHeadingsDiffer.New(b, t))
	}
	return tables, nil
}

// addFigures compares one file's figures. A function whose figure is blank on
// either side is left out of both, as a file would be.
func (f *findings) addFigures(file string, sides [2][]figures.Figure, built *pair) {
	var errs [2]error
	blank := map[string]bool{}
	for side, list := range sides {
		errs[side] = errAbsent
		if len(list) > 0 {
			errs[side] = errors.New("its figures are blank")
		}
		for _, figure := range list {
			if figure.Value == nil {
				blank[symname.Identity(figure.Function)] = true
			} else {
				errs[side] = nil
			}
		}
	}
	name := cmp.Or(file, built.name, "all")
	if errs != [2]error{} {
		f.leaveOut(name, errs)
		return
	}
	p := &pair{name: name, entry: built.entry, members: built.members, linked: built.linked}
	p.match([2][]*function{foldFigures(sides[base], blank, built, base), foldFigures(sides[test], blank, built, test)})
	f.pairs = append(f.pairs, p)
	if len(blank) > 0 {
		f.diagnostics.Add(warn.SizeFiguresBlank.New(words.Count(len(blank), "function"), words.List(slices.Sorted(maps.Keys(blank)), 10)))
	}
}

func foldFigures(list []figures.Figure, blank map[string]bool, built *pair, side int) (functions []*function) {
	bodies := map[string]*function{}
	for _, row := range built.rows {
		for _, body := range row.bodies[side] {
			for _, name := range append([]string{body.name}, body.aliases...) {
				bodies[name] = body
			}
		}
	}
	byName, claimed := map[string]*function{}, map[*function]bool{}
	for _, figure := range list {
		name := symname.Identity(figure.Function)
		if blank[name] || byName[name] == nil && claimed[bodies[name]] {
			continue
		}
		if byName[name] == nil {
			byName[name] = &function{name: name}
			if body := bodies[name]; body != nil {
				byName[name].aliases, byName[name].pieces, claimed[body] = append([]string{body.name}, body.aliases...), body.pieces, true
			}
			functions = append(functions, byName[name])
		}
		byName[name].value += *figure.Value
	}
	return functions
}
