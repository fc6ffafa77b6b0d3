package crosscheck

import (
	"cmp"
	"slices"

	"github.com/proflens/proflens/profile"
)

// A comparison matches a listing's shares to our sites. A listing has no
// addresses, so it shows only that some rows have too much and others too little.
type comparison struct {
	*checker
	tool   string
	byLine bool
	rows   map[string]*row
	// unnamed is the row of the samples without a name. It is never nil.
	unnamed *row
	shares  map[*site]float64
	// homes holds the row that has our answer for a site, if there is one.
	homes map[*site]*row
	// moved marks the sites that were found under another row.
	moved map[*site]bool
}

func (q *checker) compareListing(tool string, listing *profile.Profile, wanted func(*row) bool) (t tally, subject string) {
	shares, total := q.sharesFor(listing.Events[0].Name)
	c := &comparison{
		checker: q, tool: tool, rows: map[string]*row{}, unnamed: &row{},
		shares: shares, homes: map[*site]*row{}, moved: map[*site]bool{},
	}
	rows := c.index(listedRows(listing, total))
	for _, s := range q.sites {
		if home := c.homeOf(s); home != nil {
			c.homes[s] = home
			home.surplus -= c.shares[s]
		}
	}
	c.countParts()
	c.poolAliases()
	suspects := slices.DeleteFunc(slices.Clone(rows), func(r *row) bool { return r.surplus <= r.slack() || !wanted(r) })
	t = tally{compared: len(rows), differing: len(suspects)}
	if len(suspects) > 0 {
		c.reproduce(suspects)
		c.forgiveSpelling(suspects)
		c.blame(suspects, rows)
	}
	if tool == perfName {
		c.account()
	}
	if c.byLine {
		return t, "lines"
	}
	return t, "functions"
}

// sharesFor weighs the sites by the event of this name, or else by the first that has samples.
func (q *checker) sharesFor(name string) (shares map[*site]float64, total float64) {
	totals := make([]float64, len(q.profile.Events))
	for _, s := range q.sites {
		for event, value := range s.values {
			totals[event] += float64(value)
		}
	}
	event := slices.IndexFunc(q.profile.Events, func(e profile.Event) bool { return e.Name == name })
	if event < 0 || totals[event] == 0 {
		event = slices.IndexFunc(totals, func(total float64) bool { return total > 0 })
	}
	if event < 0 {
		return nil, 0
	}
	shares = map[*site]float64{}
	for _, s := range q.sites {
		shares[s] = float64(s.values[event]) / totals[event]
	}
	return shares, totals[event]
}

// index joins the rows that differ only in spelling, and returns the named
// ones, largest first.
func (c *comparison) index(listed []*row) (rows []*row) {
	var lines float64
	for _, r := range listed {
		if r.isLine {
			lines += r.share
		}
	}
	c.byLine = slices.ContainsFunc(listed, func(r *row) bool { return r.isLine }) &&
		!slices.ContainsFunc(listed, func(r *row) bool { return !r.isLine && r.label != "" && r.share > lines })
	for _, r := range listed {
		key, into := c.spell(r.label), c.unnamed
		if r.label != "" && (r.isLine || !c.byLine) {
			into = c.rows[key]
			if into == nil {
				into = &row{label: r.label}
				c.rows[key], rows = into, append(rows, into)
			}
		}
		into.share, into.surplus, into.parts = into.share+r.share, into.surplus+r.share, into.parts+r.parts
	}
	slices.SortStableFunc(rows, func(a, b *row) int { return cmp.Compare(b.share, a.share) })
	return rows
}

// ours returns our answer for a site, and the others that are right too.
func (c *comparison) ours(s *site) []string {
	if c.byLine {
		return innermostLine(s.frames())
	}
	return append(namesOf(s.Symbol), c.synonyms(s)...)
}

func (c *comparison) homeOf(s *site) *row {
	answers := c.ours(s)
	if len(answers) == 0 {
		return c.unnamed
	}
	for _, answer := range answers {
		if r := c.rows[c.spell(answer)]; r != nil {
			return r
		}
	}
	return nil
}

// countParts allows for the rounding of lines that were read as one: perf lists
// each static function of one name apart, and each address without a name.
func (c *comparison) countParts() {
	type line struct {
		home    *row
		symbol  *profile.Symbol
		address uint64
	}
	lines, parts := map[line]bool{}, map[*row]int{}
	for s, home := range c.homes {
		l := line{home: home, symbol: s.Symbol}
		if s.Symbol == nil {
			l.address = s.Address
		}
		if !lines[l] && home.parts > 0 {
			lines[l] = true
			parts[home]++
		}
	}
	for home, n := range parts {
		home.parts += n - 1
	}
}

// poolAliases moves sites among the rows that are all right for them.
func (c *comparison) poolAliases() {
	for _, s := range c.sites {
		home := c.homes[s]
		if home == nil || home.surplus >= -home.slack() {
			continue
		}
		for _, answer := range c.ours(s) {
			if r := c.rows[c.spell(answer)]; r != nil && r != home && r.surplus > r.slack() {
				home.surplus, r.surplus, c.homes[s] = home.surplus+c.shares[s], r.surplus-c.shares[s], r
				break
			}
		}
	}
}
