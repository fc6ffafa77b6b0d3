package perfreport

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// whole is 100%, in the unit of row.shares.
const whole = 1_000_000

// A row is a line that starts with a percentage.
type row struct {
	line int
	// shares and numbers are the leading columns, and text is the rest.
	shares, numbers []int64
	text            string
	// cells is the text by column, where the header's columns fit the row.
	cells []string
	// slack is how far rounding may have moved a share.
	slack int64
	// marked is set when text has a symbol after its mark, such as "[.]".
	marked bool
}

var patterns = sync.OnceValue(func() (p struct{ share, mark, gap, address, column *regexp.Regexp }) {
	p.share = regexp.MustCompile(`^(\d{1,3})(?:[.,](\d{1,4}))? ?%(?:\s+|$)`)
	// With -v, an address and the kind of symbol table come before the mark.
	p.mark = regexp.MustCompile(`(?:^|\s)(?:0x[0-9a-f]+\s+\S )?\[[.kguH]\](?:\s+|$)`)
	p.gap = regexp.MustCompile(`\s{2,}|\t`)
	p.address = regexp.MustCompile(`^(0x[0-9a-f]+|0[0-9a-f]{7,15}|f{4}[0-9a-f]{12})$`)
	p.column = regexp.MustCompile(`(?:Source |Target )?(?:Shared(?: O\w*)?|Symbol)|Pid:\s*\w*|Source:\w*|Source File|` +
		`guest \w+|\[IPC Coverage\]|Basic Block Cycles|\w+`)
	return p
})

func parseRow(line string) (r row, ok bool) {
	for line != "" && line[0] >= '0' && line[0] <= '9' {
		match := patterns().share.FindStringSubmatch(line)
		if match == nil {
			break
		}
		share, _ := strconv.ParseInt(match[1]+(match[2] + "0000")[:4], 10, 64)
		r.slack, _ = strconv.ParseInt("5000"[:max(4-len(match[2]), 1)], 10, 64)
		r.shares, line = append(r.shares, share), line[len(match[0]):]
	}
	if len(r.shares) == 0 {
		return r, false
	}
	for {
		end := strings.IndexAny(line, " \t")
		n, err := strconv.ParseUint(line[:max(end, 0)], 10, 62)
		if err != nil {
			break
		}
		r.numbers, line = append(r.numbers, int64(n)), strings.TrimSpace(line[end:])
	}
	r.text, r.marked = line, patterns().mark.MatchString(line)
	return r, line != ""
}

// A subject is what a row is about. Any field may be empty.
type subject struct {
	pid                         int
	comm, dso, symbol, position string
}

// splitCells splits at the gaps between columns. A symbol keeps a mark, and loses any gap after that.
func splitCells(text string) []string {
	cells := patterns().gap.Split(patterns().mark.ReplaceAllString(text, "  [.] "), -1)
	return slices.DeleteFunc(cells, func(cell string) bool { return cell == "" })
}

// subject reads a row's text by the header's columns if they fit it, and else
// by perf's usual order: command, file, symbol.
func (h *header) subject(r row) (s subject) {
	p, cells := patterns(), r.cells
	if cells == nil {
		cells = splitCells(r.text)
	}
	if len(cells) != len(h.texts) {
		s = h.guess(r, cells)
	} else {
		for i, name := range h.texts {
			s.set(name, cells[i])
		}
	}
	s.symbol = strings.TrimSpace(strings.TrimPrefix(s.symbol, "[.]"))
	s.symbol = strings.TrimSuffix(strings.TrimSuffix(s.symbol, " (inlined)"), " (inline)")
	if p.address.MatchString(s.symbol) {
		s.symbol = ""
	}
	return s
}

func (s *subject) set(column, cell string) {
	switch column {
	case "Command":
		s.comm = cell
	case "Shared Object", "Source Shared Object":
		s.dso = cell
	case "Symbol", "Source Symbol":
		s.symbol = cell
	case "Source:Line":
		s.position = cell
	default:
		if pid, comm, _ := strings.Cut(cell, ":"); strings.HasPrefix(column, "Pid:") {
			s.pid, _ = strconv.Atoi(pid)
			s.comm = comm
		}
	}
}

func (h *header) guess(r row, cells []string) (s subject) {
	symbol := len(cells) - 1
	if r.marked {
		symbol = slices.IndexFunc(cells, func(cell string) bool { return strings.HasPrefix(cell, "[.]") })
	}
	if symbol < 0 {
		return s
	}
	s.symbol, cells = cells[symbol], cells[:symbol]
	if len(cells) == 1 {
		cells = strings.Fields(cells[0]) // a paste may have squeezed the spaces
	}
	if len(cells) > 0 && (h.texts == nil || slices.Contains(h.texts, "Shared Object")) {
		s.dso, cells = cells[len(cells)-1], cells[:len(cells)-1]
	}
	s.comm = strings.Join(cells, " ")
	return s
}
