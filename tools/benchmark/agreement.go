package main

import (
	"debug/elf"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/binary/x86"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/testing/fixture"
)

func init() { suites["agreement"] = agreementSuite }

const (
	debugLibstdcxx = "/usr/lib/x86_64-linux-gnu/debug/libstdc++.so.6"
	systemLibc     = "/usr/lib/x86_64-linux-gnu/libc.so.6"
)

func agreementSuite(s *session) {
	for _, program := range []struct {
		name string
		path func() string
	}{
		{"python3.11d", func() string { return debugPython }},
		{"libstdc++, debug build", func() string { return debugLibstdcxx }},
		{"libc with its debug file", func() string { return systemLibc }},
		{"Duktape, ThinLTO and split DWARF", func() string {
			return must(fixture.Duktape("-g", "-flto=thin", "-gsplit-dwarf", "-fuse-ld=lld"))
		}},
		{"a Rust program", s.rustProgram},
		{"a Go program (proflens)", func() string { return s.proflens }},
	} {
		s.printAgreement(program.name, program.path())
	}
}

func (s *session) printAgreement(name, binary string) {
	a := s.agreement(binary, 100_000)
	share := float64(a.counts[identical]) / float64(a.total)
	figure(name, fmt.Sprintf("%.3f%% of %s identical", 100*share, words.Number(a.total)), "≥ 99.9%", share >= 0.999)
	if lacking := a.counts[onlyOurs] + a.counts[fileOfSymbol]; lacking > 0 {
		note("    but for code that DWARF does not describe",
			fmt.Sprintf("%.3f%% identical", 100*float64(a.counts[identical])/float64(a.total-lacking)))
	}
	for _, class := range slices.Sorted(maps.Keys(a.examples)) {
		fmt.Printf("    %6d  %s\n            %s\n", a.counts[class], class, a.examples[class])
	}
}

// rustProgram uses enough of the standard library to have 100,000 instructions.
func (s *session) rustProgram() string {
	source := `use std::collections::*;
fn churn<T: Ord + Clone + std::hash::Hash + std::fmt::Debug>(make: fn(usize) -> T) {
    let mut items: Vec<T> = (0..std::env::args().count()).map(make).collect();
    items.sort_unstable();
    let mut tree: BTreeMap<T, usize> = items.iter().cloned().zip(0..).collect();
    tree.remove(&items[0]);
    let (set, heap): (HashSet<T>, BinaryHeap<T>) = (items.iter().cloned().collect(), items.into());
    println!("{:?} {:?} {:?}", tree, set, heap.into_sorted_vec());
}
fn main() {
    churn(|n| n); churn(|n| n as u8); churn(|n| n as i128); churn(|n| n.to_string()); churn(|n| vec![n]);
    churn(|n| (n, n.to_string())); churn(|n| Some(n as u32)); churn(|n| std::path::PathBuf::from(n.to_string()));
    std::thread::spawn(|| std::process::Command::new("true").status()).join().unwrap().unwrap();
}
`
	check(os.WriteFile(s.path("churn.rs"), []byte(source), 0o644))
	// A rustc from rustup finds its toolchain through the real home.
	s.output(tool("env", "HOME="+os.Getenv("HOME"), must(fixture.Tool("rustc")), "-g", "-O", "churn.rs"))
	return s.path("churn")
}

// A position is what both tools say of a frame.
type position struct {
	Function, File string
	Line           int
}

// The classes of answers.
const (
	identical     = "identical"
	otherAlias    = "the symbol has several names, and the tools chose different ones"
	fileOfSymbol  = "no line; llvm-symbolizer gives the symbol table's file name"
	onlyOurs      = "llvm-symbolizer has no name: the function has no DWARF entry, and it reads no debug file's symbols"
	innerLabel    = "llvm-symbolizer gives a label within the function"
	otherFunction = "UNEXPLAINED: another function"
	otherChain    = "UNEXPLAINED: another inline chain"
	otherLine     = "UNEXPLAINED: another file or line"
)

// An agreement counts addresses by class, and has an example of each difference.
type agreement struct {
	total    int
	counts   map[string]int
	examples map[string]string
}

// agreement compares function, file, line and inline chain on up to n instructions.
func (s *session) agreement(binary string, n int) agreement {
	functions := functionSymbols(binary)
	addresses := randomInstructions(binary, functions, n)
	input := s.addressFile(addresses)
	ours, theirs := s.ourFrames(binary, input), s.llvmFrames(binary, input)
	if len(ours) != len(addresses) || len(theirs) != len(addresses) {
		check(fmt.Errorf("%d and %d answers for %d addresses", len(ours), len(theirs), len(addresses)))
	}
	symbols := map[string][]elf.Symbol{}
	for _, f := range functions {
		symbols[f.Name] = append(symbols[f.Name], f)
	}
	a := agreement{total: len(addresses), counts: map[string]int{}, examples: map[string]string{}}
	for i, address := range addresses {
		class := classify(address, ours[i], theirs[i], symbols)
		if a.counts[class]++; class != identical {
			a.examples[class] = fmt.Sprintf("%#x: %s", address, firstDifference(ours[i], theirs[i]))
		}
	}
	return a
}

func firstDifference(ours, theirs []position) string {
	for i := range min(len(ours), len(theirs)) {
		if ours[i] != theirs[i] {
			return fmt.Sprintf("frame %d is %v, against %v", i, ours[i], theirs[i])
		}
	}
	return fmt.Sprintf("%d frames, against %d", len(ours), len(theirs))
}

func classify(address uint64, ours, theirs []position, symbols map[string][]elf.Symbol) string {
	if slices.Equal(ours, theirs) {
		return identical
	}
	last := len(ours) - 1
	if len(ours) != len(theirs) ||
		!slices.EqualFunc(ours[:last], theirs[:last], func(a, b position) bool { return a.Function == b.Function }) {
		return otherChain
	}
	a, b := ours[last], theirs[last]
	holds := func(name string) bool {
		return slices.ContainsFunc(symbols[name], func(s elf.Symbol) bool { return address-s.Value < s.Size })
	}
	switch {
	case b == position{File: a.File, Line: a.Line} && holds(a.Function):
		return onlyOurs
	case a.Function != b.Function && holds(a.Function) &&
		slices.ContainsFunc(symbols[b.Function], func(s elf.Symbol) bool { return s.Size == 0 }):
		return innerLabel
	case a.Function != b.Function && (!holds(a.Function) || !holds(b.Function)):
		return otherFunction
	case a.Line != b.Line || !slices.Equal(ours[:last], theirs[:last]):
		return otherLine
	case a.File == b.File:
		return otherAlias
	case a.File == "" && a.Line == 0:
		return fileOfSymbol
	default:
		return otherLine
	}
}

// functionSymbols reads the functions and labels of a binary, or of its installed debug file.
func functionSymbols(binary string) []elf.Symbol {
	file := must(elffile.Open(binary))
	defer file.Close()
	if !file.Has(".symtab") && len(file.BuildID) > 2 {
		binary = "/usr/lib/debug/.build-id/" + file.BuildID[:2] + "/" + file.BuildID[2:] + ".debug"
	}
	f := must(elf.Open(binary))
	defer f.Close()
	return slices.DeleteFunc(must(f.Symbols()), func(s elf.Symbol) bool {
		kind := elf.ST_TYPE(s.Info)
		return kind != elf.STT_FUNC && kind != elf.STT_GNU_IFUNC && (kind != elf.STT_NOTYPE || s.Size > 0)
	})
}

// randomInstructions draws without replacement. The padding between functions
// never runs, and is left out.
func randomInstructions(binary string, functions []elf.Symbol, n int) []uint64 {
	file := must(elffile.Open(binary))
	defer file.Close()
	var all []uint64
	for _, f := range functions {
		for address := range x86.Instructions(file.Code(f.Value, f.Size), f.Value) {
			all = append(all, address)
		}
	}
	slices.Sort(all)
	all = slices.Compact(all)
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return all[:min(n, len(all))]
}

func (s *session) addressFile(addresses []uint64) string {
	var text []byte
	for _, address := range addresses {
		text = fmt.Appendf(text, "%#x\n", address)
	}
	path := s.path("addresses")
	check(os.WriteFile(path, text, 0o644))
	return path
}

func (s *session) ourFrames(binary, input string) (answers [][]position) {
	c := s.ours("symbolize", "--no-demangle", "--format=json", binary)
	c.stdin = input
	var result struct{ Results []struct{ Frames []position } }
	check(json.Unmarshal([]byte(s.output(c)), &result))
	for _, r := range result.Results {
		if len(r.Frames) == 0 {
			r.Frames = []position{{}}
		}
		answers = append(answers, r.Frames)
	}
	return answers
}

func (s *session) llvmFrames(binary, input string) (answers [][]position) {
	c := tool("llvm-symbolizer", "--no-demangle", "--output-style=JSON", "--obj="+binary)
	c.stdin = input
	for line := range strings.Lines(s.output(c)) {
		var answer struct {
			Symbol []struct {
				FunctionName, FileName string
				Line                   int
			}
		}
		check(json.Unmarshal([]byte(line), &answer))
		var frames []position
		for _, f := range answer.Symbol {
			frames = append(frames, position{f.FunctionName, f.FileName, f.Line})
		}
		answers = append(answers, frames)
	}
	return answers
}
