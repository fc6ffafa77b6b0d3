package symname

import "strings"

// operatorSigns are those that hold a bracket, a comma or a space, the longest first.
var operatorSigns = []string{
	" delete[]", " new[]", "<=>", "<<=", ">>=", "->*", "()", "[]", "<<", ">>", "<=", ">=", "->", "<", ">", ",", `"" `,
}

// operatorLength is the length of the "operator<<" that starts at name[i], or 0.
func operatorLength(name string, i int) int {
	rest, found := strings.CutPrefix(name[i:], "operator")
	if !found || i > 0 && isWordByte(name[i-1]) {
		return 0
	}
	for _, sign := range operatorSigns {
		if strings.HasPrefix(rest, sign) {
			return len("operator") + len(sign)
		}
	}
	return 0
}

func isWordByte(c byte) bool {
	return c == '_' || c == '$' || isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' || c >= 0x80
}

// bracketEnds holds, at each bracket that opens and is closed, the position after
// its partner. Elsewhere it holds 0, as at the signs of operators and expressions.
func bracketEnds(name string) []int32 {
	ends, open := make([]int32, len(name)), make([]int, 0, 16)
	afterOperator := 0
	for i := 0; i < len(name); i++ {
		switch c := name[i]; c {
		case 'o':
			if length := operatorLength(name, i); length > 0 {
				i, afterOperator = i+length-1, i+length
			}
		case '(', '[', '{':
			open = append(open, i)
		case '<':
			if i == afterOperator || !strings.HasSuffix(name[:i], ")") && !strings.HasSuffix(name[:i], ")<") {
				open = append(open, i)
			}
		case '>':
			isSign := strings.HasSuffix(name[:i], "-") || strings.HasPrefix(name[i:], ">=")
			if last := len(open) - 1; last >= 0 && name[open[last]] == '<' && !isSign {
				ends[open[last]], open = int32(i+1), open[:last]
			}
		case ')', ']', '}':
			for len(open) > 0 && name[open[len(open)-1]] == '<' {
				open = open[:len(open)-1]
			}
			if last := len(open) - 1; last >= 0 && name[open[last]] == "([{"[strings.IndexByte(")]}", c)] {
				ends[open[last]], open = int32(i+1), open[:last]
			}
		}
	}
	return ends
}

// splitOutside cuts text at each separator that is in no bracket.
func splitOutside(text, separator string) (parts []string) {
	ends, start := bracketEnds(text), 0
	for i := 0; i < len(text); {
		if strings.HasPrefix(text[i:], separator) {
			parts, start = append(parts, text[start:i]), i+len(separator)
		}
		i = max(i+1, start, int(ends[i]), i+operatorLength(text, i))
	}
	return append(parts, text[start:])
}
