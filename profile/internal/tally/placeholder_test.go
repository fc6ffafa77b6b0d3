package tally

import "testing"

func TestPlaceholdersAreNoNames(t *testing.T) {
	for text, file := range map[string]string{
		"": "[unknown]", "[unknown]": "[unknown]", "??": "[unknown]", "0x7f3a10": "[unknown]", "[unknown <7f3a10>]": "[unknown]",
		"[libfoo.so]": "libfoo.so", "[libfoo.so <7f3a10>]": "libfoo.so",
		"libfoo.so`0x10": "libfoo.so", "/lib/libfoo.so.1+0x10": "libfoo.so.1",
		"[app]": "app", "[[vdso]]": "[vdso]", "[vdso]": "[vdso]", "[unknown]_[k]": "[kernel.kallsyms]", "[perf-7.map]_[j]": "perf-7.map",
	} {
		if l := new(Names).Location(nil, text); l.Symbol != nil || l.Mapping.DSO() != file {
			t.Errorf("%q: %+v in %s, want no name in %s", text, l.Symbol, l.Mapping.DSO(), file)
		}
	}
	for _, name := range []string{
		"Table::operator[]", "-[View draw]", "[main tid=7]", "<[u8]>::len", "main.solve", "sort.sort", "read_[k]", "libfoo.so`f", "add",
	} {
		if l := new(Names).Location(nil, name); l.Symbol == nil || l.Symbol.Name != name {
			t.Errorf("%q: %+v", name, l.Symbol)
		}
	}
}
