package warn

// What naming addresses finds.
var (
	UnnamedShare     = warning("unnamed-code", "%s of the profile, in %s, has no name: %s")
	UnnamedAddresses = warning("unnamed-code", "some addresses in %s have no name: %s")
	MoreUnnamed      = warning("unnamed-code", "another %s of the profile has no exact name, for %s")
	InferredNames    = warning("inferred-names", "the names for %s of the profile, in %s, are inferred from %s")
	NoSourceLines    = warning("no-source-lines", "%s of the profile has no source lines or inlined functions, "+
		"for want of debug information for %s; build with -g, or give the debug files with --debug-dir")
)

// What the search for binaries and their debug files finds.
var (
	UnfitDebugFile     = warning("unfit-debug-file", "%s is not used for %s: %v")
	UnfitMiniDebugInfo = warning("unfit-debug-file", "%s: the symbols in .gnu_debugdata are not used: %v")
	UnreadableSection  = warning("unreadable-section", "%v")
	DebuginfodFailed   = warning("debuginfod-failed", "%v")
	DamagedJITMap      = warning("damaged-jit-map", "%s: line %d is not \"START SIZE NAME\", and such lines are ignored")
	DamagedJITDump     = warning("damaged-jit-map", "%s is cut short or damaged at offset %s, so later code has no name")
	TooManyFiles       = warning("search-cut-short",
		"%s holds too many files to search them all; name a smaller directory with --debug-dir")
)

// What reading DWARF finds.
var (
	UnitCutShort = warning("damaged-dwarf",
		"the unit at .debug_info+%#x is cut short or damaged; it and those after it may have no source lines")
	UnreadableUnit   = warning("damaged-dwarf", "the unit at .debug_info+%#x %v; its code has no source lines")
	DamagedRanges    = warning("damaged-dwarf", "an address range list of %v is damaged; some of its functions may be missed")
	DamagedEntries   = warning("damaged-dwarf", "the entries of %v are damaged; some of its functions may be missed")
	DamagedLineTable = warning("damaged-dwarf", "the line table of %v is damaged (%v), so its code has no source lines")
	DamagedPackage   = warning("damaged-dwarf", "the .dwp file has no sound .debug_cu_index, and is ignored")
	RepetitiveDWARF  = warning("damaged-dwarf",
		"the DWARF refers to the same tables too many times to be sound; the rest of it is ignored")
	UnreadableDWARF   = warning("damaged-dwarf", "%v")
	MoreDamagedDWARF  = warning("damaged-dwarf", "and %d more faults in the DWARF")
	MissingSplitDWARF = warning("missing-dwarf-file", "split DWARF is missing or from another build (%s), "+
		"so inlined functions may be missed; put the .dwo files or a .dwp beside the binary")
	MissingAltDWARF = warning("missing-dwarf-file",
		"the dwz file %q is missing or from another build, so some inlined functions have no name; install the package that holds it")
)
