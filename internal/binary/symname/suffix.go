package symname

import "strings"

// A suffixKind is a set of the roles that a suffix can have.
type suffixKind uint8

const (
	cold   suffixKind = 1 << iota // a piece of the same body
	clone                         // a specialized or partial copy
	unique                        // tells apart local functions of one name
	own                           // names a function of its own
	part   = cold | clone
)

// classify returns a suffix's role, or 0, and whether a number must follow it.
func classify(word string) (kind suffixKind, numbered bool) {
	switch word {
	case "cold", "warm", "split", "eh":
		return cold, false
	case "__part":
		return cold, true
	case "part", "isra", "constprop", "clone", "specialized", "org", "icf", "memprof":
		return clone, true
	case "localalias", "argprom", "argelim", "cfi":
		return clone, false
	case "llvm", "__uniq", "lto_priv", "content":
		return unique, true
	case "_omp_fn", "omp_outlined":
		return own, false
	}
	return 0, false
}

// The suffixes that matter beyond their role. A number follows each.
const (
	// uniqueMark is from clang's -funique-internal-linkage-names.
	uniqueMark = ".__uniq."
	// Link-time optimization adds these when it makes a local function global.
	llvmPromoted, gccPromoted = ".llvm.", ".lto_priv."
	// partMark is on what remains of a function whose beginning was inlined.
	partMark = ".part."
)

// IsCold reports whether a symbol is code that was split off from the body of
// a function, rather than a function or a clone with an entry of its own.
func IsCold(name string) bool {
	return strings.IndexByte(name, '.') >= 0 && strip(name, cold) != strip(name, 0)
}

// PartOrMember reports whether a name reads both as a part of a C function, such as
// parse.cold, and as a member of a package or a class, such as strings.split.
func PartOrMember(name string) (parent string, ambiguous bool) {
	dot := strings.LastIndexByte(name, '.')
	if dot <= 0 {
		return "", false
	}
	parent = name[:dot]
	kind, numbered := classify(name[dot+1:])
	return parent, kind&part != 0 && !numbered && !isMangled(parent) && !strings.Contains(parent, "::") && Identity(name) == parent
}

// IsColdPartOf reports whether a symbol is the cold part of parent itself, and not of a clone.
func IsColdPartOf(name, parent string) bool { return strings.HasPrefix(name, parent+".cold") }

// IsSplit reports whether the compiler cut the code out of another function, so
// that a branch to it is no call in the source.
func IsSplit(name string) bool { return IsCold(name) || strings.Contains(name, partMark) }

// IsUnique reports whether clang marked a static function with a hash of its source file's name.
func IsUnique(name string) bool { return strings.Contains(name, uniqueMark) }

// IsPromoted reports whether link-time optimization renamed a local function.
func IsPromoted(name string) bool {
	return strings.Contains(name, llvmPromoted) || strings.Contains(name, gccPromoted)
}

// BeforeThinLTO returns the name that a function had before ThinLTO renamed it.
func BeforeThinLTO(name string) string {
	name, _, _ = strings.Cut(name, llvmPromoted)
	return name
}

// LocalSuffix returns the suffix that made a static function's name unique, such
// as "llvm.123", or "". It stands in for the source file where that is unknown.
func LocalSuffix(name string) string {
	for _, mark := range [...]string{uniqueMark, llvmPromoted, gccPromoted} {
		if _, rest, found := strings.Cut(name, mark); found {
			number, _, _ := strings.Cut(rest, ".")
			return mark[1:] + number
		}
	}
	return ""
}

// InLLVMProfile drops the suffixes that LLVM drops before it looks a function up in a profile.
func InLLVMProfile(name string) string {
	for _, mark := range [...]string{llvmPromoted, partMark} {
		if dot := strings.LastIndexByte(name, '.'); dot > 0 && strings.HasSuffix(name[:dot+1], mark) {
			name = name[:dot+1-len(mark)]
		}
	}
	return name
}
