package symname

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
)

// Short returns a demangled name without its return type, template arguments and parameters.
// For names that are read together, use a [Shortener].
func Short(name string) string { return newDraft(name).text }

// A Shortener gives each of a set of names a short form that no other of them has.
// A nil Shortener leaves names whole.
type Shortener struct {
	short    map[string]string
	replacer func() *strings.Replacer
}

// NewShortener starts from [Short], and brings back only what tells two of the names apart:
// "Map<int, …>::find" and "Map<long, …>::find". The names' order does not matter.
func NewShortener(names []string) *Shortener {
	s := &Shortener{short: make(map[string]string, len(names))}
	var changed []*draft
	for _, name := range names {
		if _, seen := s.short[name]; !seen {
			s.short[name], changed = name, append(changed, newDraft(name))
		}
	}
	alike := make(map[string][]*draft, len(changed))
	for len(changed) > 0 {
		var clashes []string
		for _, d := range changed {
			s.short[d.name], alike[d.text] = d.text, append(alike[d.text], d)
			if len(alike[d.text]) == 2 {
				clashes = append(clashes, d.text)
			}
		}
		changed = nil
		for _, text := range clashes {
			tellApart(alike[text])
			changed = append(changed, alike[text]...)
			delete(alike, text)
		}
	}
	s.replacer = sync.OnceValue(s.newReplacer)
	return s
}

// Name returns the short form of one of the names. Any other is returned as it is.
func (s *Shortener) Name(name string) string {
	if s == nil {
		return name
	}
	return cmp.Or(s.short[name], name)
}

// Text shortens the names wherever they stand in a label or a sentence.
func (s *Shortener) Text(text string) string {
	if s == nil || !mayShorten(text) {
		return text
	}
	if short, isName := s.short[text]; isName {
		return short
	}
	return s.replacer().Replace(text)
}

// newReplacer tries the longest names first, because one name may begin another.
func (s *Shortener) newReplacer() *strings.Replacer {
	var pairs []string
	for _, name := range slices.SortedFunc(maps.Keys(s.short), func(a, b string) int { return len(b) - len(a) }) {
		if mayShorten(name) {
			pairs = append(pairs, name, s.short[name])
		}
	}
	return strings.NewReplacer(pairs...)
}

// A draft is a name with some of its pieces shown.
type draft struct {
	name, text string
	pieces     []piece
	rounds     int
}

func newDraft(name string) *draft {
	d := &draft{name: name}
	d.set(parseName(name))
	return d
}

func (d *draft) set(pieces []piece) {
	d.pieces, d.text = pieces, spell(pieces, nil)
	if strings.TrimSpace(d.text) == "" {
		d.pieces, d.text = []piece{{plain, d.name}}, d.name
	}
}

// A gap is where drafts that read alike leave something out.
type gap struct {
	kind pieceKind
	// nth tells apart the gaps of one kind at one offset.
	offset, nth int
}

// gaps returns the index of the piece in each gap.
func (d *draft) gaps() map[gap]int {
	gaps, last := map[gap]int{}, map[pieceKind]gap{}
	spell(d.pieces, func(index, offset int) {
		g := gap{kind: d.pieces[index].kind, offset: offset}
		if before, found := last[g.kind]; found && before.offset == offset {
			g.nth = before.nth + 1
		}
		gaps[g], last[g.kind] = index, g
	})
	return gaps
}

// mostRounds bounds the work on a name. One that needs more is shown whole.
const mostRounds = 100

// tellApart shows one more piece of drafts that read alike: the first in which they differ.
func tellApart(drafts []*draft) {
	type filling struct {
		text  string
		count int
	}
	gaps, fillings := make([]map[gap]int, len(drafts)), map[gap]filling{}
	for i, d := range drafts {
		gaps[i] = d.gaps()
		for g, index := range gaps[i] {
			if f, found := fillings[g]; !found || f.text == d.pieces[index].text {
				fillings[g] = filling{d.pieces[index].text, f.count + 1}
			}
		}
	}
	maps.DeleteFunc(fillings, func(_ gap, f filling) bool { return f.count == len(drafts) })
	differing := slices.SortedFunc(maps.Keys(fillings), func(a, b gap) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), a.offset-b.offset, a.nth-b.nth)
	})
	for i, d := range drafts {
		if d.rounds++; len(differing) == 0 || d.rounds > mostRounds {
			d.set(nil)
		} else if index, found := gaps[i][differing[0]]; found {
			d.set(slices.Replace(d.pieces, index, index+1, d.pieces[index].shown()...))
		}
	}
}

// longList is the length from which Abridge leaves a list out.
const longList = 40

// Abridge is for a sentence whose names are not known. It leaves out each long list of
// template arguments or parameters, and marks the place.
func Abridge(sentence string) string {
	if len(sentence) < longList || !mayShorten(sentence) {
		return sentence
	}
	var text strings.Builder
	for _, p := range parse(sentence) {
		if (p.kind == arguments || p.kind == parameters) && len(p.text) >= longList {
			p.text = p.text[:strings.IndexAny(p.text, "<([")+1] + ellipsis + p.text[len(p.text)-1:]
		}
		text.WriteString(p.text)
	}
	return text.String()
}
