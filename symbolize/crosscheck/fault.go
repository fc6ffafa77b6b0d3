package crosscheck

// A fault is a known way in which a tool comes to a wrong answer, or to none.
type fault struct {
	cause, cure string
}

// The faults that give a wrong answer. Each is tried as a hypothesis.
var (
	debugOffsets = fault{"offsets from the debug file's headers",
		"Let the tool see the binary that ran, and not its debug file alone: " +
			"put the binary at its path, under --symfs, or in the build-ID cache."}
	oneDelta = fault{"one delta for all segments",
		"Link the code into one segment, or take these samples from proflens top."}
	oldTailOffset = fault{"tail of a split mapping kept its old offset",
		"Use a perf from 2019 or later (Linux commit ee212d6ea208), or do not move the text onto huge pages while recording."}
	differentFile = fault{"a different file",
		"Remove or replace that file, and record with proflens record, which keeps a copy of each binary that ran."}
	unprovenFile = fault{differentFile.cause,
		"If you know that it is a copy of what ran, name it with --binary. Link with --build-id, so that recordings can tell."}
	otherMapping = fault{"another mapping of the same address",
		"Record with timestamps (perf record -T), so that mappings and samples can be put in order."}
	unsizedSymbol = fault{"unsized symbol stretched",
		"Give assembly functions a .type and a .size, and start inner labels with .L. For a stripped file, install its symbols."}
	stubAfterLabel = fault{unsizedSymbol.cause,
		"Read these samples as time in the PLT stub; the tool makes no symbol for it, or lets the one before it win."}
	nearestSymbol = fault{"nearest symbol taken, despite its size",
		"Install the binary's debug symbols, so that the function has a symbol of its own."}
	dataSymbol = fault{"data symbol shadows code",
		"Link the code ahead of .bss, or take these samples from proflens top."}
	stubOrder = fault{"PLT stubs named in the order of their relocations",
		"Take the names of stubs from objdump -d or proflens top, which follow each stub's jump."}
	staleJITEntry = fault{"stale entry in the JIT's map",
		"Have the runtime write a jitdump, which has times, and apply it with perf inject --jit; or stop it from reusing code memory."}
	replacedCode = fault{"other code took the mapping's place",
		"The kernel reports neither munmap nor mremap. Map the code anew with mmap, or list it in the process's perf map in /tmp."}
	discardedCode = fault{"ranges of discarded code",
		"Link with lld or mold, or without --gc-sections, or as a fixed-address executable."}
	wrongFileEntry = fault{"line attributed to the unit's own file",
		"Use llvm-symbolizer or a later binutils, or compile with -gdwarf-4."}
	unexplained = fault{"unexplained",
		"No known fault gives this answer. Run the commands in the evidence to see who is right."}
)

// The reasons why a tool has no name, or only one of several.
var (
	foldedCode = fault{"identical code folding",
		"Any of these functions may have run. Link with --icf=none to tell them apart."}
	copiedText = fault{"text copied to anonymous memory",
		"Do not move the text onto huge pages while recording, or take these samples from proflens top."}
	unnamedStub = fault{"PLT stub without a symbol",
		"Take the names of stubs from objdump -d or proflens top."}
	jitMapElsewhere = fault{"JIT map not in /tmp",
		"Copy the map to /tmp, where alone perf looks for it."}
	fileElsewhere = fault{"file not at its recorded path",
		"Add the file to perf's cache with perf buildid-cache --add."}
	debugFileElsewhere = fault{"debug file not found",
		"Add the debug file to perf's cache with perf buildid-cache --add, or install it under /usr/lib/debug/.build-id."}
	miniDebugInfo = fault{"MiniDebugInfo not read",
		"Install the full debug symbols, or use a perf that reads .gnu_debugdata."}
	goTable = fault{"Go's function table not read",
		"Link without -s, so that the binary keeps its symbol table."}
	ignoredLabel  = fault{"unsized symbol ignored", unsizedSymbol.cure}
	kernelSymbols = fault{"kernel symbols not found",
		"Give perf the kernel with its --vmlinux or --kallsyms."}
)

// The faults that the checks without a witness find.
var (
	conflictingDWARF = fault{"symbol table and DWARF conflict",
		"One of them is from another build, or the binary was rewritten without its DWARF. Rebuild, and trust no source line until then."}
	notInstructions = fault{"samples are not on instruction starts",
		"This is not the code that ran: it was patched or replaced in memory, or the file is another build. " +
			"Name the right file with --binary."}
	notBranches = fault{"branch sources are not branch instructions",
		"This is not the code that ran, or the branch records are unsound. Do not make a compiler profile from them."}
	changedFile = fault{"file changed after the recording",
		"Name the file that ran with --binary or --debug-dir. proflens record keeps a copy of each binary."}
)
