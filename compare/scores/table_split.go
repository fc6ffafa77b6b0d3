package scores

import (
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/stream/delimited"
	"github.com/proflens/proflens/internal/stream/pattern"
)

type row = delimited.Row

func isFilled(cell string) bool { return cell != "" }

// chooseDelimiter goes by the lines with a digit, which may be a list of numbers.
func chooseDelimiter(lines []string) rune {
	data := delimited.Holding(lines, "0123456789")
	numbers := row{Cells: data}.Count(func(line string) bool { return isNumber(strings.Trim(line, "\" \t")) })
	isWide := hasWideHeader(lines)
	if 2*numbers > len(data) && !isWide {
		data = nil
	}
	// Rules, and rows that lack their last cells, need not have the bar that the header has.
	if 2*len(delimited.Holding(data, boxBars)) > len(data) ||
		isWide &&
			slices.ContainsFunc(data, func(line string) bool { return strings.Contains(line, "|") && !strings.ContainsAny(line, "\t;,") }) {
		return '|'
	}
	return delimited.Delimiter(lines, data, "\t;|, ")
}

const boxBars = "│┃║"

var (
	// escapedBar stands for Markdown's \| while a line is split.
	unboxer    = strings.NewReplacer("│", "|", "┃", "|", "║", "|", `\|`, escapedBar)
	emphasis   = pattern.Lazy("^(?:\\*\\*(.+)\\*\\*|__(.+)__|`(.+)`|=(.+)=|\\*(.+)\\*)$")
	spacedSign = pattern.Lazy(`(\d)\s*(±|\+/-|\+-)\s*(\d)`)
)

const escapedBar = "\x1e"

// splitCells splits a table as it is drawn for people, with its rules, boxes and emphasis.
func splitCells(lines []string, delimiter rune) ([]row, error) {
	lines = slices.Clone(lines)
	for i, line := range lines {
		switch {
		case isRule(line):
			lines[i] = ""
		case delimiter == '|':
			lines[i] = unboxer.Replace(line)
		case delimiter == ' ':
			lines[i] = spacedSign().ReplaceAllString(line, "$1$2$3")
		}
	}
	rows, err := delimited.Split(lines, delimiter)
	for _, r := range rows {
		for i := 0; delimiter == '|' && i < len(r.Cells); i++ {
			cell := emphasis().ReplaceAllString(emphasis().ReplaceAllString(r.Cells[i], "$1$2$3$4$5"), "$1$2$3$4$5")
			r.Cells[i] = strings.ReplaceAll(cell, escapedBar, "|")
		}
	}
	return rows, err
}

func isRule(line string) bool {
	isDrawn := func(r rune) bool { return strings.ContainsRune("|+-:= ", r) || r >= '─' && r <= '╿' }
	return len(line) > 2 && strings.TrimFunc(line, isDrawn) == ""
}

// hasWideHeader tells two columns of whole numbers, as in "10,12", from one
// with decimal commas, by the line above the first of them.
func hasWideHeader(lines []string) bool {
	header := ""
	for _, line := range lines {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		first := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune("\t;|, \"", r) })
		if len(first) > 0 && isNumber(first[0]) {
			spaced := len(first) > 1 && len(strings.Fields(header)) == len(first) && len(strings.Fields(line)) == len(first) &&
				!isUnit(first[len(first)-1])
			return spaced || strings.ContainsAny(header, "\t;|") || delimited.HasUnquoted(header, ',') && delimited.HasUnquoted(line, ',')
		}
		header = line
	}
	return false
}

// findHeader returns the index of the row that names the columns, or -1.
// Whatever lies above it is a title.
func findHeader(rows []row) int {
	widths, usual := map[int]int{}, 0
	for _, r := range rows {
		if width := r.Count(isFilled); r.Count(isNumber) > 0 {
			if widths[width]++; widths[width] >= widths[usual] {
				usual = width
			}
		}
	}
	best, bestScore := -1, 0
	for i, r := range rows {
		filled, named := r.Count(isFilled), r.Count(func(cell string) bool { return roleByName(cell) != "" })
		numbers := r.Count(isNumber)
		if numbers > 0 && (named == 0 || best >= 0 && bestScore >= usual-1 || numbers == 1 && named < 2) {
			if filled >= usual || bestScore > 100 {
				break
			}
			continue
		}
		isData := r.Count(func(cell string) bool { return cell != "" && (isAbsent(cell) || isFailure(cell)) }) == filled-named &&
			filled > named
		isUnits := best >= 0 && i == best+1 && r.Count(isBareUnit) == filled && usual > 1
		if score := 100*min(named, filled-1) + filled; !isData && !isUnits && filled >= min(usual, max(2, usual-1)) && score >= bestScore {
			best, bestScore = i, score
		}
	}
	return best
}

func isBracketed(cell string) bool {
	return len(cell) > 2 && strings.Trim(cell, "()[]") == cell[1:len(cell)-1]
}

// isBareUnit recognises a cell of a row of units below the header.
func isBareUnit(cell string) bool {
	dimension := scaleOf(strings.Trim(cell, "()[]")).dimension
	return dimension == "s" || dimension == "B" && len(cell) > 1 || strings.HasSuffix(dimension, "/s")
}
