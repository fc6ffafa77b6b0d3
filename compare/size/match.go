package size

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/proflens/proflens/internal/binary/symname"
)

// match makes a row of each function. As in a diff of profiles, a source file
// counts only where a name is ambiguous, and names that share their code on
// either side share a row.
func (p *pair) match(sides [2][]*function) {
	classes := aliasClasses{}
	ambiguous := map[string]bool{}
	for _, f := range slices.Concat(sides[:]...) {
		for _, alias := range f.aliases {
			classes.join(f.name, alias)
		}
		if f.namesake {
			ambiguous[f.name] = true
		}
	}
	rows := make(map[string]*Row, len(sides[base])+len(sides[test])/2)
	for side, functions := range sides {
		for _, f := range functions {
			source := ""
			if ambiguous[f.name] {
				source = f.source
			}
			k := keyOf(classes.find(f.name), source)
			row := rows[k]
			if row == nil {
				row = &Row{Name: f.name, File: p.name, Source: source, pair: p}
				rows[k], p.rows = row, append(p.rows, row)
			}
			row.bodies[side] = append(row.bodies[side], f)
		}
	}
	for _, row := range p.rows {
		row.total()
	}
}

// keyOf is a string, because maps are fastest with those.
func keyOf(name, source string) string {
	if source == "" {
		return name
	}
	return name + "\x00" + source
}

// aliasClasses leads from each name of shared code towards one of them.
type aliasClasses map[string]string

func (c aliasClasses) find(name string) string {
	for parent := c[name]; parent != ""; name, parent = parent, c[parent] {
		c[name] = cmp.Or(c[parent], parent) // shortens the next search
	}
	return name
}

func (c aliasClasses) join(a, b string) {
	a, b = c.find(a), c.find(b)
	if a != b {
		c[max(a, b)] = min(a, b)
	}
}

func (r *Row) total() {
	var values [2]float64
	for side, bodies := range r.bodies {
		for _, f := range bodies {
			values[side] += f.value
		}
		if len(bodies) == 0 {
			r.Only = sideNames[1-side]
		}
	}
	r.set(values[base], values[test])
}

func (r *Row) set(baseValue, testValue float64) {
	r.Base, r.Test = tidy(baseValue), tidy(testValue)
	r.Delta = tidy(r.Test - r.Base)
	if r.Base != 0 {
		r.Relative = new(r.Delta / math.Abs(r.Base))
	}
}

// tidy removes the error that adding decimal fractions leaves, so that equal
// figures stay equal.
func tidy(value float64) float64 {
	if value == math.Trunc(value) {
		return value
	}
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', 12, 64), 64)
	return value
}

// names returns every name of a row's functions, in order.
func (r *Row) names() []string {
	var names []string
	for _, f := range slices.Concat(r.bodies[:]...) {
		names = append(append(names, f.name), f.aliases...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// spell prepares a row that is going to be listed.
func (r *Row) spell(demangle bool) {
	show := func(name string) string {
		if demangle {
			return symname.Demangle(name)
		}
		return name
	}
	r.Name = show(r.Name)
	for _, name := range r.names() {
		if name := show(name); name != r.Name {
			r.Aliases = append(r.Aliases, name)
		}
	}
	r.Aliases = slices.Compact(r.Aliases)
	for i := range r.Inlining {
		r.Inlining[i].Name, r.Inlining[i].Within = show(r.Inlining[i].Name), show(r.Inlining[i].Within)
	}
}
