// Package pattern keeps regular expressions from slowing the start of every command.
package pattern

import (
	"regexp"
	"sync"
)

// Lazy compiles an expression on first use.
func Lazy(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
