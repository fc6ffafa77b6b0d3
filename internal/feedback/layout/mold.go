package layout

import (
	"fmt"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/feedback/execution"
	"github.com/proflens/proflens/internal/stream/pattern"
)

// sectionPrefixes are those of -ffunction-sections. ".text.unlikely." is left out, since it holds the cold part of a function that ran.
var sectionPrefixes = []string{".text.", ".text.hot.", ".text.startup.", ".text.unknown."}

// plainSymbol needs no quoting in a file of options. Compilers name no section after any other.
var plainSymbol = pattern.Lazy(`^[^\s"'\\=,]+$`)

// MoldRenames returns objcopy's options that put the functions in [FunctionOrder] when mold links them.
// mold reads no order, but it keeps a section apart unless it is named .text.*, and sorts those by name.
func MoldRenames(e *execution.Execution) string {
	// A section is named after only one of a function's symbols, such as one of a constructor's two.
	aliases := map[string][]string{}
	for _, f := range e.Functions {
		aliases[f.Name] = append(aliases[f.Name], f.Aliases...)
	}
	var options strings.Builder
	renamed := map[string]bool{}
	for rank, function := range FunctionOrder(e) {
		for _, name := range slices.Concat([]string{function}, aliases[function]) {
			if renamed[name] || !plainSymbol().MatchString(name) {
				continue
			}
			renamed[name] = true
			for _, prefix := range sectionPrefixes {
				fmt.Fprintf(&options, "--rename-section %s%s=.text_%07d\n", prefix, name, rank)
			}
		}
	}
	return options.String()
}
