package llvm

import (
	"bytes"
	"math"
	"strconv"
	"strings"

	"github.com/proflens/proflens/profile"
)

// number parses a decimal count.
func number(text []byte) (n uint64, ok bool) {
	if len(text) > 19 {
		n, err := strconv.ParseUint(string(text), 10, 64)
		return n, err == nil
	}
	for _, c := range text {
		if c < '0' || c > '9' {
			return 0, false
		}
		n = n*10 + uint64(c-'0')
	}
	return n, len(text) > 0
}

// cutCount splits "NAME:COUNT". Names may hold colons.
func cutCount(text []byte) (name []byte, count uint64, ok bool) {
	colon := bytes.LastIndexByte(text, ':')
	count, ok = number(text[colon+1:])
	return text[:max(colon, 0)], count, ok && colon > 0
}

// parseHeader parses "NAME:TOTAL:HEAD".
func parseHeader(text []byte) (name []byte, total, head uint64, ok bool) {
	text, head, ok = cutCount(text)
	if ok {
		name, total, ok = cutCount(text)
	}
	return name, total, head, ok
}

// parseLine parses "OFFSET" or "OFFSET.DISCRIMINATOR".
func parseLine(text []byte) (profile.Line, bool) {
	before, after, dotted := bytes.Cut(text, []byte("."))
	offset, ok := number(before)
	var discriminator uint64
	if dotted && ok {
		discriminator, ok = number(after)
	}
	line := profile.Line{Offset: uint32(offset), Discriminator: uint32(discriminator)}
	return line, ok && max(offset, discriminator) <= math.MaxUint32
}

// cutLine splits "LINE: REST".
func cutLine(text []byte) (line profile.Line, rest []byte, ok bool) {
	position, rest, _ := bytes.Cut(text, []byte(":"))
	line, ok = parseLine(position)
	rest = trimIndent(rest)
	return line, rest, ok && len(rest) > 0
}

// cutTarget takes the first "NAME:COUNT" from a list. A name that is not
// mangled may hold spaces, so it ends at the first word that ends in a count.
func cutTarget(text []byte) (name []byte, count uint64, rest []byte, ok bool) {
	for start := 0; start < len(text); {
		word, after, _ := bytes.Cut(text[start:], []byte(" "))
		name, count, ok = cutCount(word)
		if ok {
			return text[:start+len(name)], count, trimIndent(after), true
		}
		start += len(word) + 1
	}
	return nil, 0, nil, false
}

func trimIndent(text []byte) []byte {
	for len(text) > 0 && (text[0] == ' ' || text[0] == '\t') {
		text = text[1:]
	}
	return text
}

func isContext(name string) bool { return strings.HasPrefix(name, "[") && strings.HasSuffix(name, "]") }

// parseContext parses "[main:3 @ f:1.2 @ g]".
func parseContext(text string) (callers []profile.Caller, name string, ok bool) {
	frames := strings.Split(text[1:len(text)-1], " @ ")
	for _, frame := range frames[:len(frames)-1] {
		colon := strings.LastIndexByte(frame, ':')
		position := frame[colon+1:]
		// A call above its function's first line may have a negative offset.
		negative := strings.HasPrefix(position, "-")
		line, ok := parseLine([]byte(strings.TrimPrefix(position, "-")))
		if !ok || colon <= 0 {
			return nil, "", false
		}
		if negative {
			line.Offset = -line.Offset
		}
		callers = append(callers, profile.Caller{Name: frame[:colon], Line: line})
	}
	name = frames[len(frames)-1]
	return callers, name, name != ""
}
