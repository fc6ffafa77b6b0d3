package main

// An expression computes a number from a row.
type expression interface {
	value(*row) int64
}

func sum(rows []row, e expression) (total int64) {
	for i := range rows {
		total += e.value(&rows[i])
	}
	return total
}

type column struct{ index int }

func (c *column) value(r *row) int64 { return r.numbers[c.index] }

type binary struct {
	operator    byte
	left, right expression
}

func (b *binary) value(r *row) int64 {
	left := b.left.value(r)
	right := b.right.value(r)
	return apply(b.operator, left, right)
}

func apply(operator byte, left, right int64) int64 {
	switch operator {
	case '+':
		return left + right
	case '-':
		return left - right
	case '*':
		return left * right
	case '^':
		return left ^ right
	}
	panic(describe(operator))
}

//go:noinline
func describe(operator byte) string { return "no such operator: " + string(rune(operator)) }

// contains is 1 for a row whose path holds a word, in either case.
type contains struct{ word string }

func (c *contains) value(r *row) int64 {
	for start := range len(r.path) - len(c.word) + 1 {
		matched := 0
		for matched < len(c.word) && fold(r.path[start+matched]) == c.word[matched] {
			matched++
		}
		if matched == len(c.word) {
			return 1
		}
	}
	return 0
}

type checksum struct{}

func (*checksum) value(r *row) (hash int64) {
	for _, c := range r.path {
		hash = hash*31 + int64(fold(c))
	}
	return hash & 0xffff
}
