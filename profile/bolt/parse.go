package bolt

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/proflens/proflens/internal/stream/textin"
)

// maxTitles is how many lines of other text may come before the first record.
const maxTitles = 20

// Detect reports whether head is the start of an fdata profile.
func Detect(head []byte) bool {
	lines := textin.NewScanner(bytes.NewReader(head))
	for titles := 0; titles <= maxTitles && lines.Scan(); {
		words := fields(lines.Text())
		if len(words) == 0 {
			continue
		}
		if _, ok := parseBranch(words); ok || words[0] == plainHeader || words[0] == boltedHeader {
			return true
		}
		titles++
	}
	return false
}

// fields splits at spaces. A backslash keeps the character after it in a name.
func fields(line string) []string {
	if !strings.Contains(line, `\`) {
		return strings.Fields(line)
	}
	var words []string
	var word []byte
	for i := 0; i <= len(line); i++ {
		switch {
		case i == len(line) || line[i] == ' ' || line[i] == '\t':
			if len(word) > 0 {
				words, word = append(words, string(word)), word[:0]
			}
		case line[i] == '\\' && i+1 < len(line):
			i++
			fallthrough
		default:
			word = append(word, line[i])
		}
	}
	return words
}

// parsePlace parses "KIND NAME OFFSET". Kind 0 is no symbol, 1 a global one
// and 2 a local one.
func parsePlace(words []string) (Place, bool) {
	offset, err := strconv.ParseUint(words[2], 16, 64)
	if words[0] == "0" {
		return Place{Offset: offset}, err == nil
	}
	return Place{words[1], offset}, err == nil && (words[0] == "1" || words[0] == "2")
}

func parseCount(word string) (uint64, bool) {
	count, err := strconv.ParseUint(word, 10, 63)
	return count, err == nil
}

func parseBranch(words []string) (Branch, bool) {
	if len(words) != 8 {
		return Branch{}, false
	}
	from, fromOK := parsePlace(words)
	to, toOK := parsePlace(words[3:])
	missed, missedOK := parseCount(words[6])
	count, countOK := parseCount(words[7])
	return Branch{from, to, missed, count}, fromOK && toOK && missedOK && countOK
}

func parseSample(words []string) (Sample, bool) {
	if len(words) != 4 {
		return Sample{}, false
	}
	place, placeOK := parsePlace(words)
	count, countOK := parseCount(words[3])
	return Sample{place, count}, placeOK && countOK
}

// isMemoryAccess recognises the records of loads, whose kinds are 3 to 5.
func isMemoryAccess(words []string) bool {
	return len(words) == 7 && (words[0] == "3" || words[0] == "4" || words[0] == "5")
}

// splitLocal takes the file and the number from "step/vm.c/1" or "step/1".
// Go's names have slashes of their own, but do not end in a number.
func splitLocal(symbol string) (name, unit string) {
	slash := strings.LastIndexByte(symbol, '/')
	if _, numbered := parseCount(symbol[slash+1:]); slash <= 0 || !numbered {
		return symbol, ""
	}
	name, unit, _ = strings.Cut(symbol[:slash], "/")
	if number := symbol[slash+1:]; number != "1" {
		unit += "#" + number
	}
	return name, unit
}
