package fdata

import (
	"debug/elf"
	"fmt"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/feedback/execution"
)

// A local is a symbol with internal linkage.
type local struct {
	address uint64
	file    string
}

// symbolNames names functions by their addresses. BOLT numbers the local symbols
// of one name in order of address, whether they are code or data.
func symbolNames(binary *execution.Binary, rewritten bool) map[uint64]string {
	locals := map[string][]local{}
	for half := range binary.Halves {
		symbols, file := half.Symbols(elf.SHT_SYMTAB), ""
		for i := range symbols.Len() {
			switch s := symbols.At(i); {
			case s.Type == elf.STT_FILE:
				file = symbols.Name(s.NameOffset)
			case s.Bind == elf.STB_LOCAL && s.Section != 0:
				name := symbols.Name(s.NameOffset)
				locals[name] = append(locals[name], local{s.Value, file})
			}
		}
	}
	names := map[uint64]string{}
	for _, symbol := range binary.Table().Functions() {
		// BOLT adds these names: for the jump that it leaves in a function's old place, and for a function that it folded.
		own := append([]string{symbol.Name}, symbol.Aliases...)
		own = slices.DeleteFunc(own, func(name string) bool {
			return rewritten && (strings.HasSuffix(name, ".org.0") || strings.HasSuffix(name, ".icf.0"))
		})
		switch {
		case symbol.Stub:
			names[symbol.Start] = strings.TrimSuffix(symbol.Name, "@plt") + "@PLT"
		case len(own) > 0:
			names[symbol.Start] = own[0] + localSuffix(locals[own[0]], symbol.Start, rewritten)
		}
	}
	return names
}

// localSuffix is empty for a global function. Once BOLT has moved the functions, their addresses
// no longer give their numbers, so namesakes go by their source file and their place in the symbol table.
func localSuffix(namesakes []local, address uint64, rewritten bool) string {
	at := slices.IndexFunc(namesakes, func(l local) bool { return l.address == address })
	if at < 0 {
		return ""
	}
	file, number := "", 1
	if rewritten && len(namesakes) > 1 {
		file = namesakes[at].file
	}
	for i, other := range namesakes {
		if !rewritten && other.address < address || rewritten && i < at && (file == "" || other.file == file) {
			number++
		}
	}
	if file != "" {
		return fmt.Sprintf("/%s/%d", file, number)
	}
	return fmt.Sprintf("/%d", number)
}
