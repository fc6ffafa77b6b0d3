package layout

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sort"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/binary/bbaddrmap"
	"github.com/proflens/proflens/internal/binary/x86"
	"github.com/proflens/proflens/internal/feedback/execution"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
)

// Clusters returns the file for clang -fbasic-block-sections=list=. It orders the blocks
// that ran in each function, and the compiler moves the others away.
func Clusters(e *execution.Execution) (file []byte, diagnostics diagnostic.List, err error) {
	if e.Plain {
		return nil, nil, errors.New("laying out basic blocks needs branch stacks; record with -b, or convert --to order")
	}
	graphs, err := graphsOf(e)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", e.Binary.Name, err)
	}
	// The compiler would apply one function's block numbers to all of its name.
	functionsNamed := map[string]int{}
	for _, symbol := range e.Binary.Table().Functions() {
		functionsNamed[symbol.Name]++
	}
	out, written := bytes.NewBufferString("v1\n"), map[*flowGraph]bool{}
	for _, f := range e.Functions {
		if g := graphs[f]; g != nil && !written[g] && functionsNamed[g.entry.Name] == 1 {
			written[g] = true
			g.write(out)
		}
	}
	if len(written) == 0 {
		return nil, nil, fmt.Errorf("%s: no function that ran has a basic-block address map and a name of its own; %s",
			e.Binary.Name, mapCure)
	}
	if share := e.Share(func(f *execution.Function) bool { return graphs[f] == nil }); share >= 0.01 {
		diagnostics.Add(warn.RanWithoutBlockMap.New(words.Percent(share)))
	}
	if share := e.Share(func(f *execution.Function) bool { return graphs[f] != nil && !written[graphs[f]] }); share >= 0.01 {
		diagnostics.Add(warn.RanInNamesakes.New(words.Percent(share)))
	}
	return out.Bytes(), diagnostics, nil
}

const mapCure = "build it with clang -fbasic-block-address-map (before LLVM 19, -fbasic-block-sections=labels)"

// A flowGraph is the blocks of one function that ran, with the entry first.
type flowGraph struct {
	entry *execution.Function
	nodes []node
	// ids has each node's blocks. Empty ones go with the next, since no address tells them apart.
	ids    [][]uint32
	places []placed
	arcs   []arc
}

// A placed is where a node's code lies.
type placed struct {
	start, end uint64
	node       int
}

func readMap(binary *execution.Binary) (functions []bbaddrmap.Function, err error) {
	for file := range binary.Halves {
		for _, section := range file.Sections {
			if section.Type != bbaddrmap.SectionType {
				continue
			}
			data, err := file.SectionData(section)
			if err != nil {
				return nil, err
			}
			more, err := bbaddrmap.Read(data)
			if err != nil {
				return nil, err
			}
			functions = append(functions, more...)
		}
		if len(functions) > 0 {
			return functions, nil
		}
	}
	return nil, errors.New("it has no basic-block address map; " + mapCure)
}

// graphsOf returns the graph of each function, or part of one, that ran.
func graphsOf(e *execution.Execution) (map[*execution.Function]*flowGraph, error) {
	if e.Binary.IsBOLTed() {
		return nil, errors.New("BOLT rewrote it, so its basic-block address map no longer fits; record the original")
	}
	mapped, err := readMap(e.Binary)
	if err != nil {
		return nil, err
	}
	ranAt := map[uint64]bool{}
	for _, f := range e.Functions {
		ranAt[f.Start] = true
	}
	graphs := map[*execution.Function]*flowGraph{}
	for _, blocks := range mapped {
		if !slices.ContainsFunc(blocks, func(b bbaddrmap.Block) bool { return ranAt[b.Address] || ranAt[b.Address-1] }) {
			continue
		}
		if entry := e.FunctionAt(blocks[0].Address); entry != nil && graphs[entry] == nil {
			g := &flowGraph{entry: entry}
			g.addBlocks(e, blocks, graphs)
		}
	}
	for _, edge := range e.Branches {
		g := graphs[edge.Source.Function]
		if g != nil && g == graphs[edge.Target.Function] && edge.Source.Kind() != x86.Return && !edge.Source.Kind().IsCall() {
			g.addArc(edge.From, edge.To, uint64(edge.Count), edge.Source.Kind() == x86.IndirectJump)
		}
	}
	return graphs, nil
}

func (g *flowGraph) addBlocks(e *execution.Execution, blocks bbaddrmap.Function, graphs map[*execution.Function]*flowGraph) {
	var ids []uint32
	previous := -1
	for _, block := range blocks {
		ids = append(ids, block.ID)
		f := e.FunctionAt(block.Address)
		if block.Size == 0 || f == nil {
			continue
		}
		graphs[f] = g
		first, _ := f.Find(block.Address)
		end, _ := f.Find(block.Address + block.Size)
		var count uint64
		if first < end {
			count = slices.Max(f.Runs[first:end])
		}
		if count == 0 && len(g.nodes) > 0 {
			ids, previous = nil, -1
			continue
		}
		n := len(g.nodes)
		if previous >= 0 && f.FallsInto(first) > 0 {
			g.arcs = append(g.arcs, arc{from: previous, to: n, count: f.FallsInto(first)})
		}
		g.nodes, g.ids = append(g.nodes, node{block.Size, count * block.Size}), append(g.ids, ids)
		g.places = append(g.places, placed{block.Address, block.Address + block.Size, n})
		ids, previous = nil, n
	}
	slices.SortFunc(g.places, func(a, b placed) int { return cmp.Compare(a.start, b.start) })
}

func (g *flowGraph) addArc(from, to, count uint64, indirect bool) {
	source, sourceRan := g.nodeAt(from)
	target, targetRan := g.nodeAt(to)
	if sourceRan && targetRan {
		g.arcs = append(g.arcs, arc{source, target, count, indirect})
	}
}

func (g *flowGraph) nodeAt(address uint64) (n int, found bool) {
	at := sort.Search(len(g.places), func(i int) bool { return g.places[i].end > address })
	if at == len(g.places) || address < g.places[at].start {
		return 0, false
	}
	return g.places[at].node, true
}

func (g *flowGraph) write(out *bytes.Buffer) {
	fmt.Fprintf(out, "f %s", g.entry.Name)
	for _, alias := range g.entry.Aliases {
		fmt.Fprintf(out, " %s", alias)
	}
	out.WriteString("\nc")
	// A block that an earlier profile cloned has its number twice.
	written := map[uint32]bool{}
	for _, n := range extTSP(g.nodes, g.arcs) {
		for _, id := range g.ids[n] {
			if !written[id] {
				written[id] = true
				fmt.Fprintf(out, " %d", id)
			}
		}
	}
	out.WriteString("\n")
}
