package compile

import (
	"strings"

	"github.com/proflens/proflens/internal/stream/words"
)

// Has reports whether a command has the placeholder {name}.
func Has(command, name string) bool { return Fill(command, map[string]string{name: ""}) != command }

// Fill puts values in place of each {name}, so that the shell reads each as
// plain text, whether the placeholder is bare or within quotes. It leaves the
// shell's own ${name} alone.
func Fill(command string, values map[string]string) string {
	var filled strings.Builder
	open := []byte{'('} // the quotes and command substitutions around this place
	for i := 0; i < len(command); i++ {
		c, within := command[i], open[len(open)-1]
		name, _, closed := strings.Cut(command[i+1:], "}")
		afterDollar := i > 0 && command[i-1] == '$'
		if value, known := values[name]; c == '{' && closed && known && !afterDollar {
			filled.WriteString(quote(value, within))
			i += len(name) + 1
			continue
		}
		filled.WriteByte(c)
		switch {
		case c == within && c != '(', c == ')' && within == '(' && len(open) > 1:
			open = open[:len(open)-1]
		case within == '\'':
		case c == '\\' && i+1 < len(command):
			i++
			filled.WriteByte(command[i])
		case c == '(' && (afterDollar || within == '('), within == '(' && (c == '"' || c == '\''):
			open = append(open, c)
		case c == '#' && within == '(' && (i == 0 || strings.IndexByte(" \t\n", command[i-1]) >= 0):
			comment, _, _ := strings.Cut(command[i+1:], "\n")
			filled.WriteString(comment)
			i += len(comment)
		}
	}
	return filled.String()
}

func quote(value string, within byte) string {
	switch within {
	case '\'':
		return strings.ReplaceAll(value, "'", `'\''`)
	case '"':
		return strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`").Replace(value)
	}
	return words.Shell(value)
}
