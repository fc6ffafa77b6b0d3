package main

// A row is a line of a log: a status, a path and a size.
type row struct {
	numbers [2]int64
	path    []byte
}

type class int

const (
	digit class = iota
	letter
	space
	other
)

func classify(c byte) class {
	switch {
	case '0' <= c && c <= '9':
		return digit
	case 'a' <= c && c <= 'z', 'A' <= c && c <= 'Z', c == '_', c >= 0x80:
		return letter
	case c == ' ', c == '\t', c == '\n', c == '\r', c == '\v', c == '\f':
		return space
	case c < ' ' || c == 0x7f:
		panic("a control character in a log: " + string(rune(c)))
	}
	return other
}

// fold makes the letters and separators that a search takes as equal the same.
func fold(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	if (c == '\\' || c == '\t') && classify(c) != letter {
		return '/'
	}
	return c
}

func word(text []byte) (first, rest []byte) {
	end := 0
	for classify(text[end]) != space {
		end++
	}
	return text[:end], text[end+1:]
}

func number(digits []byte) (n int64) {
	for _, c := range digits {
		if classify(c) == digit {
			n = 10*n + int64(c-'0')
		}
	}
	return n
}

func parse(text []byte) (rows []row) {
	for len(text) > 0 {
		var status, path, size []byte
		status, text = word(text)
		path, text = word(text)
		size, text = word(text)
		rows = append(rows, row{[2]int64{number(status), number(size)}, path})
	}
	return rows
}
