package crosscheck

import (
	"cmp"
	"debug/elf"
	"fmt"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/binary/dwarf"
	"github.com/proflens/proflens/internal/binary/module"
	"github.com/proflens/proflens/internal/binary/x86"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/profile"
)

// checkOurselves makes the checks that need no witness.
func (q *checker) checkOurselves(sources branchSources) {
	type key struct {
		binary *module.Module
		symbol *profile.Symbol
	}
	functions := groupBy(q.sitesWhere(func(s *site) bool { return s.binary() != nil && s.nominal() != nil }),
		func(s *site) key { return key{s.binary(), s.nominal()} })
	q.checkFiles()
	q.checkDWARF(functions)
	q.checkInstructions(functions)
	q.checkBranches(sources)
}

// checkFiles finds the files that are no longer what ran. That is the usual state
// after a rebuild, so it is a finding only if the old one is lost.
func (q *checker) checkFiles() {
	type key struct {
		path, buildID string
		file          profile.FileID
	}
	var (
		t           tally
		found, lost []string
	)
	inFiles := q.sitesWhere(func(s *site) bool {
		return s.match != nil && strings.HasPrefix(s.fileMapping().Path, "/") && !s.fileMapping().Anonymous()
	})
	fileOf := func(s *site) key { return key{s.fileMapping().Path, s.fileMapping().BuildID, s.fileMapping().File} }
	for _, sites := range groupBy(inFiles, fileOf) {
		s, m := sites[0], sites[0].fileMapping()
		current, err := q.finder.Open(strings.TrimSuffix(m.Path, " (deleted)"))
		if err != nil {
			if s.match.Err != nil {
				lost = append(lost, m.DSO())
			}
			continue
		}
		if s.match.Err == nil {
			changed := s.match.Module.File != nil && !current.File.Same(s.match.Module.File) && q.recording.Check(m, current) != nil
			if t.add(changed); changed {
				found = append(found, m.DSO())
			}
			continue
		}
		changed := slices.ContainsFunc(s.match.Rejected, func(r module.Rejection) bool { return r.Path == current.Path })
		if t.add(changed); changed {
			q.disputes = append(q.disputes, dispute{
				tool: ourName, kind: KindChangedFile, site: s, claimed: current.Path, actual: unknownName,
				samples: samplesOf(sites), guess: guess{fault: changedFile, path: current.Path},
			})
		}
	}
	var notes []string
	if len(found) > 0 {
		notes = append(notes, words.List(found, 3)+" changed, but what ran was found")
	}
	if len(lost) > 0 {
		notes = append(notes, words.List(lost, 3)+" could not be found")
	}
	q.checked(ourName, "files unchanged since the recording", "files", t, strings.Join(notes, "; "))
}

// checkDWARF compares the two descriptions of each sampled function. Their names
// may well differ, so the bounds decide: a symbol starts where its function, or a
// part of that, does.
func (q *checker) checkDWARF(functions [][]*site) {
	var t tally
	for _, sites := range functions {
		s := sites[0]
		if s.Symbol == nil || s.binary().DWARF() == nil {
			continue
		}
		described := s.binary().DWARF().FunctionsAt(s.LinkAddress)
		if len(described) == 0 {
			continue
		}
		fits := slices.ContainsFunc(described, func(f *dwarf.Function) bool { return q.describes(f, s) })
		s.votes = append(s.votes, vote{"the DWARF", KindFunction, described[0].Name, fits})
		if t.add(!fits); !fits {
			r := described[0].Ranges[0]
			q.disputes = append(q.disputes, dispute{
				tool: ourName, kind: KindDWARF, site: s, claimed: described[0].Name, actual: s.name(), samples: samplesOf(sites),
				guess:  guess{fault: conflictingDWARF},
				remark: fmt.Sprintf("By the DWARF, %s spans %#x to %#x.", q.shown(described[0].Name), r.Start, r.End),
			})
		}
	}
	q.checkedIfAny(ourName, "symbol table against DWARF", "functions", t, "no sampled function has DWARF")
}

func (q *checker) describes(f *dwarf.Function, s *site) bool {
	if q.isCalled(s.Symbol, f.Name) {
		return true
	}
	aligned := slices.ContainsFunc(f.Ranges, func(r dwarf.Range) bool { return r.Start == s.Symbol.Start })
	if !aligned {
		return q.accepts(s, f.Name)
	}
	// With the same bounds, only a name that belongs elsewhere is a conflict. C++
	// functions with internal linkage, and those with an asm label, have two names.
	return strings.Contains(s.Symbol.Name, f.Name) || q.accepts(s, f.Name) ||
		!slices.ContainsFunc(q.rawTable(s.binary()).symbols, func(r rawSymbol) bool { return r.name == f.Name && r.kind == elf.STT_FUNC })
}

func (q *checker) checkInstructions(functions [][]*site) {
	var t tally
	for _, sites := range functions {
		s := sites[0]
		if s.binary().File.Machine != elf.EM_X86_64 || s.binary().Code(s.LinkAddress, 1) == nil {
			continue
		}
		var addresses []uint64
		for _, s := range sites {
			addresses = append(addresses, s.LinkAddress)
		}
		slices.Sort(addresses)
		addresses = slices.Compact(addresses)
		misaligned := s.binary().Misaligned(s.nominal(), addresses)
		t.compared, t.differing = t.compared+len(addresses), t.differing+len(misaligned)
		// Data among the instructions misleads the decoder for a few of them.
		if len(misaligned) == 0 || s.Symbol != nil && (len(misaligned) < 2 || 3*len(misaligned) < len(addresses)) {
			continue
		}
		at := slices.IndexFunc(sites, func(s *site) bool { return slices.Contains(misaligned, s.LinkAddress) })
		q.disputes = append(q.disputes, dispute{
			tool: ourName, kind: KindInstructions, site: sites[at], claimed: s.nominal().Name,
			actual: unknownName, samples: samplesOf(sites),
			guess: guess{fault: notInstructions},
			remark: fmt.Sprintf("Of the %d sampled addresses in the function, %d lie within an instruction.",
				len(addresses), len(misaligned)),
		})
	}
	q.checkedIfAny(ourName, "samples on instruction starts", "addresses", t, "no sampled function has x86-64 code at hand")
}

// branchSources counts the branches that were taken from each address.
type branchSources map[profile.Address]int64

func (sources branchSources) add(stack *profile.BranchStack) {
	for _, b := range stack.Branches {
		// An interrupt leaves from any instruction, for the kernel or for a hidden address.
		if from, to := b.From.Mapping, b.To.Mapping; from != nil && !from.Kernel && to != nil && !to.Kernel {
			sources[b.From]++
		}
	}
}

// maxStrayBranches is the share of a file's branches that may come from other
// instructions, as those of signals and aborted transactions do.
const maxStrayBranches = 0.02

func (q *checker) checkBranches(sources branchSources) {
	const subject = "branch sources are branches"
	var (
		t      tally
		totals = map[*module.Module]int64{}
		strays []*site
	)
	for from, count := range sources {
		match := q.recording.Find(from.Mapping)
		address, _ := match.Address(from.Virtual)
		location := &profile.Location{Mapping: from.Mapping, Address: from.Virtual, LinkAddress: address}
		s := &site{Location: location, samples: count, match: match}
		if s.binary() == nil || s.binary().File.Machine != elf.EM_X86_64 || s.binary().Code(address, 1) == nil {
			continue
		}
		in, err := x86.Decode(s.binary().Code(address, x86.MaxLen))
		stray := err != nil || in.Branch == x86.NotBranch
		totals[s.binary()] += count
		if t.add(stray); stray {
			strays = append(strays, s)
		}
	}
	slices.SortFunc(strays, func(a, b *site) int {
		return cmp.Or(cmp.Compare(b.samples, a.samples), cmp.Compare(a.Address, b.Address))
	})
	for _, sites := range groupBy(strays, (*site).binary) {
		s := sites[0]
		if share := float64(samplesOf(sites)) / float64(totals[s.binary()]); share > maxStrayBranches {
			s.Symbol = s.nominal()
			q.disputes = append(q.disputes, dispute{
				tool: ourName, kind: KindBranches, site: s, claimed: "a branch in " + q.shown(s.name()), actual: "no branch instruction",
				samples: samplesOf(sites), guess: guess{fault: notBranches},
				remark: fmt.Sprintf("In this file, %s of the branch records start at no branch; the count is of those records.",
					words.Percent(share)),
			})
		}
	}
	if len(sources) == 0 {
		q.skipped(ourName, subject, "the recording has no branches in user code")
	} else {
		q.checkedIfAny(ourName, subject, "addresses", t, "no branch lies in x86-64 code that is at hand")
	}
}
