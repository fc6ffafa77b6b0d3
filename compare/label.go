package compare

import (
	"slices"
	"strings"
)

// A Label names a row that is matched across builds.
type Label struct {
	Name string `json:"name"`
	// DSO is the file's name, or its names joined by " / " where they differ.
	DSO string `json:"dso"`
	// Source is the source file, where it tells apart rows of one name.
	Source string `json:"source,omitempty"`
	// Aliases are the functions that some build cannot tell from this one.
	Aliases []string `json:"aliases,omitempty"`
	// SharesName is set when another DSO has a row of this name.
	SharesName bool `json:"-"`
	// HotLines is set only with Options.Pictures.
	HotLines []HotLine `json:"-"`
}

func (t *table) label(n int, opts Options) Label {
	r := &t.rows[n]
	label := Label{
		Name: strings.Join(r.names, " / "), DSO: strings.Join(r.dsos, " / "), Source: r.unit,
		SharesName: r.sharesName, HotLines: t.hotLines[int32(n)],
	}
	if t.by == ByLine {
		label.Name = opts.spellLine(label.Name)
	}
	if !t.by.namesFunctions() {
		return label
	}
	// A hash is all digits, and any real name is better.
	name := r.names[max(0, slices.IndexFunc(r.names, func(name string) bool { return strings.Trim(name, "0123456789") != "" }))]
	label.Name = opts.spell(name)
	for _, alias := range opts.spellAll(r.aliases) {
		if alias != label.Name {
			label.Aliases = appendNew(label.Aliases, alias)
		}
	}
	return label
}
