package tally

import (
	"regexp"
	"strings"

	"github.com/proflens/proflens/internal/stream/pattern"
)

// placeholders are what tools print for a frame without a symbol. The group is the file.
var placeholders = []func() *regexp.Regexp{
	pattern.Lazy(`^(?:\?\?\??|[<(]unknown[>)]|0x[0-9a-fA-F]+|\[Missed \w+ Stack\])()$`),
	// The stack collapsers' [libfoo.so], [[vdso]] and [libfoo.so <7f3a10>].
	pattern.Lazy(`^\[([^ ]+?)(?: \(deleted\))?(?: <(?:0x)?[0-9a-f]+>)?\]$`),
	pattern.Lazy("^([^ `]+)`0x[0-9a-f]+$"),
	pattern.Lazy(`^([^ :()]+\.so(?:\.[0-9]+)*)(?:\+0x[0-9a-f]+)?$`),
}

// placeholder reports whether a frame's text stands for no name, and the file that it tells of, if any.
func placeholder(text string) (file string, unnamed bool) {
	// stackcollapse-perf marks the frames of the kernel, of JIT code, of wakers and the inlined ones.
	if mark := len(text) - len("_[k]"); mark > 0 && text[mark:mark+2] == "_[" && strings.HasSuffix(text, "]") {
		if text[mark+2] == 'k' {
			file = "[kernel.kallsyms]"
		}
		text = text[:mark]
	}
	if text == "" || !strings.ContainsAny(text[:1], "[?<(0") && !strings.Contains(text, ".so") && !strings.Contains(text, "`") {
		return file, text == ""
	}
	for _, form := range placeholders {
		match := form().FindStringSubmatch(text)
		switch {
		case match == nil:
		case file != "":
			return file, true
		case match[1] == "vdso", match[1] == "kernel.kallsyms":
			return "[" + match[1] + "]", true
		default:
			return match[1], true
		}
	}
	return file, false
}
