package fdata

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/binary/bat"
	"github.com/proflens/proflens/internal/feedback/execution"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile/bolt"
)

// ErrNoHashes is the cause when a binary does not hold BOLT's hashes of its blocks.
var ErrNoHashes = errors.New("only a binary from llvm-bolt --enable-bat holds the hashes of its blocks")

// WriteYAML writes BOLT's profile by blocks, with the hashes by which it matches them in a later build.
func WriteYAML(w io.Writer, e *execution.Execution) (diagnostics diagnostic.List, err error) {
	o, err := originalOf(e)
	switch {
	case err != nil:
		return nil, err
	case o.fragments == nil:
		return nil, fmt.Errorf("%s: %w", e.Binary.Name, ErrNoHashes)
	case e.Plain:
		return nil, errors.New("--to bolt-yaml needs branch stacks for a binary that BOLT rewrote; record with -b, or convert --to bolt")
	}
	share := e.Share(func(f *execution.Function) bool { return o.fragments[f.Start] == nil })
	if share == 1 {
		return nil, fmt.Errorf("%s: none of the functions that BOLT rewrote was sampled; convert --to bolt", e.Binary.Name)
	} else if share >= 0.01 {
		diagnostics.Add(warn.RanWithoutHashes.New(words.Percent(share)))
	}
	functions := o.byBlocks()
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "---\nheader:\n  profile-version: 1\n  binary-name: %s\n  binary-build-id: %s\n  profile-flags: [ lbr ]\n"+
		"  profile-origin: proflens\n  dfs-order: false\n  hash-func: xxh3\nfunctions:\n",
		quoted(e.Binary.Name), quoted(e.Binary.File.BuildID))
	for _, name := range slices.Sorted(maps.Keys(functions)) {
		functions[name].write(out, name)
	}
	fmt.Fprintln(out, "...")
	return diagnostics, out.Flush()
}

func quoted(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

type functionCounts struct {
	*bat.Function
	id     int
	blocks []blockCounts
}

type blockCounts struct {
	// entries counts the calls to the block.
	entries    uint64
	calls      []string
	successors map[uint64]bolt.Branch
}

func (o *original) byBlocks() map[string]*functionCounts {
	functions := map[string]*functionCounts{}
	for _, f := range o.Functions {
		if fragment := o.fragments[f.Start]; fragment != nil && len(fragment.Blocks) > 0 && o.names[fragment.Address] != "" {
			blocks := make([]blockCounts, len(fragment.Blocks))
			functions[o.names[fragment.Address]] = &functionCounts{Function: fragment.Function, blocks: blocks}
		}
	}
	for i, name := range slices.Sorted(maps.Keys(functions)) {
		functions[name].id = i + 1
	}
	for _, edge := range o.edges() {
		from, to := functions[edge.From.Symbol], functions[edge.To.Symbol]
		if from != nil && from == to && !edge.call {
			from.addSuccessor(edge.Branch)
			continue
		}
		callee, entry := to.enter(edge.Branch)
		if from != nil {
			from.addCall(edge.Branch, callee, entry)
		}
	}
	return functions
}

func (f *functionCounts) addSuccessor(b bolt.Branch) {
	from, to := f.BlockAt(b.From.Offset), f.BlockAt(b.To.Offset)
	// BOLT may have cut one block in two.
	if from < 0 || to < 0 || from == to && b.To.Offset != f.Blocks[to].Offset {
		return
	}
	block := &f.blocks[from]
	if block.successors == nil {
		block.successors = map[uint64]bolt.Branch{}
	}
	sum := block.successors[f.Blocks[to].Index]
	block.successors[f.Blocks[to].Index] = bolt.Branch{Count: sum.Count + b.Count, Mispredicted: sum.Mispredicted + b.Mispredicted}
}

// enter returns the numbers of the function and of its entry point. Function 0 is any that is not in the profile.
func (f *functionCounts) enter(b bolt.Branch) (id, entry int) {
	if f == nil {
		return 0, 0
	}
	entry = slices.Index(f.Entries, b.To.Offset) + 1
	if at := f.BlockAt(b.To.Offset); at >= 0 && (b.To.Offset == 0 || entry > 0) {
		f.blocks[at].entries += b.Count
	}
	return f.id, entry
}

func (f *functionCounts) addCall(b bolt.Branch, callee, entry int) {
	if at := f.BlockAt(b.From.Offset); at >= 0 {
		f.blocks[at].calls = append(f.blocks[at].calls, fmt.Sprintf("{ off: %#x, fid: %d, disc: %d, cnt: %d, mis: %d }",
			b.From.Offset-f.Blocks[at].Offset, callee, entry, b.Count, b.Mispredicted))
	}
}

func (f *functionCounts) write(out io.Writer, name string) {
	fmt.Fprintf(out, "  - name: %s\n    fid: %d\n    hash: %#x\n    exec: %d\n    nblocks: %d\n    blocks:\n",
		quoted(name), f.id, f.Hash, f.blocks[0].entries, f.BlockCount)
	for i, block := range f.blocks {
		fmt.Fprintf(out, "      - bid: %d\n        insns: 0\n        hash: %#x\n", f.Blocks[i].Index, f.Blocks[i].Hash)
		if block.entries > 0 {
			fmt.Fprintf(out, "        exec: %d\n", block.entries)
		}
		var successors []string
		for _, index := range slices.Sorted(maps.Keys(block.successors)) {
			b := block.successors[index]
			successors = append(successors, fmt.Sprintf("{ bid: %d, cnt: %d, mis: %d }", index, b.Count, b.Mispredicted))
		}
		writeList(out, "calls", block.calls)
		writeList(out, "succ", successors)
	}
}

func writeList(out io.Writer, key string, items []string) {
	if len(items) > 0 {
		fmt.Fprintf(out, "        %s: [ %s ]\n", key, strings.Join(items, ", "))
	}
}
