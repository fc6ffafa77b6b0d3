package bench

import (
	"fmt"
	"strings"
)

// Split cuts a command line into arguments by the shell's rules for quotes and
// backslashes, and expands nothing. It also returns the first unquoted
// character that a shell would have acted on, or 0.
func Split(line string) (args []string, special byte, err error) {
	var word strings.Builder
	var quote byte
	inWord := false
	for i := 0; i < len(line); i++ {
		c := line[i]
		switch {
		case c == '\\' && i+1 < len(line) && (quote == 0 || quote == '"' && strings.IndexByte("\"\\$`", line[i+1]) >= 0):
			i++
			word.WriteByte(line[i])
			inWord = true
		case quote != 0 && c == quote:
			quote = 0
		case quote != 0:
			word.WriteByte(c)
		case c == '\'' || c == '"':
			quote, inWord = c, true
		case c == ' ' || c == '\t' || c == '\n':
			if inWord {
				args = append(args, word.String())
			}
			word.Reset()
			inWord = false
		default:
			if special == 0 && strings.IndexByte("|&;<>$*`", c) >= 0 {
				special = c
			}
			word.WriteByte(c)
			inWord = true
		}
	}
	if quote != 0 {
		return nil, 0, fmt.Errorf("a %c quote is not closed in: %s", quote, line)
	}
	if inWord {
		args = append(args, word.String())
	}
	return args, special, nil
}
