// Package proc reads what /proc says of threads, mappings and the kernel's
// symbols, and signals process trees. A process may end at any time, so one
// that is gone gives zero values rather than errors.
package proc

import (
	"bufio"
	"os"
	"slices"
	"strconv"
	"strings"
)

// A KernelSymbol is a line of kallsyms.
type KernelSymbol struct {
	// Address is 0 if the kernel hides it.
	Address uint64
	// Type is nm's letter.
	Type         byte
	Name, Module string
}

// ParseKernelSymbol reads "ADDRESS TYPE NAME\t[MODULE]".
func ParseKernelSymbol(line string) (symbol KernelSymbol, ok bool) {
	digits, rest, _ := strings.Cut(line, " ")
	address, err := strconv.ParseUint(digits, 16, 64)
	if err != nil || len(rest) < 3 {
		return symbol, false
	}
	name, module, _ := strings.Cut(strings.TrimSpace(rest[1:]), "\t")
	return KernelSymbol{address, rest[0], name, strings.Trim(module, "[]")}, true
}

// TextStart holds the symbols by which recordings anchor the kernel.
var TextStart = []string{"_text", "_stext"}

// FindKernelSymbol reads a kallsyms file as far as the first of the names.
func FindKernelSymbol(path string, names ...string) KernelSymbol {
	file, err := os.Open(path)
	if err != nil {
		return KernelSymbol{}
	}
	defer file.Close()
	for lines := bufio.NewScanner(file); lines.Scan(); {
		if symbol, ok := ParseKernelSymbol(lines.Text()); ok && symbol.Module == "" && slices.Contains(names, symbol.Name) {
			return symbol
		}
	}
	return KernelSymbol{}
}
