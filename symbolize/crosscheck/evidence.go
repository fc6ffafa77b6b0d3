package crosscheck

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/profile"
)

// evidence writes what a reader needs to judge a dispute.
func (q *checker) evidence(d dispute) (text string, againstUs bool) {
	votes, againstUs := q.count(d)
	lines := slices.Concat([]string{d.remark, whereIs(d.site), q.truthAbout(d.site), q.reproduction(d)}, votes)
	for _, command := range commandsFor(d) {
		lines = append(lines, "$ "+command)
	}
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n"), againstUs
}

func whereIs(s *site) string {
	m := s.Mapping
	if m == nil {
		return fmt.Sprintf("Nothing was mapped at address %#x.", s.Address)
	}
	where := fmt.Sprintf("Address %#x lies in the mapping %#x-%#x of %s", s.Address, m.Start, m.End, m.Path)
	if !m.Kernel && !m.Anonymous() {
		where += fmt.Sprintf(", at file offset %#x", m.FileOffset(s.Address))
	}
	return where + "."
}

func (q *checker) truthAbout(s *site) string {
	if s.Symbol == nil {
		return "No name can be trusted there: " + cmp.Or(s.Reason, "no symbol covers it") + "."
	}
	truth := fmt.Sprintf("%s spans %#x-%#x", q.shown(s.Symbol.Name), s.Symbol.Start, s.Symbol.Start+s.Symbol.Size)
	if s.binary() != nil {
		truth = fmt.Sprintf("That is %#x in %s, where %s", s.LinkAddress, s.binary().Path, truth)
	}
	if s.Confidence == profile.Inferred {
		truth += "; this is inferred from " + s.Reason
	}
	return truth + "."
}

func (q *checker) reproduction(d dispute) string {
	switch g := d.guess; {
	case g.how == "":
		return ""
	case d.kind == KindMissingName:
		return fmt.Sprintf("A tool finds no name by %s.", g.how)
	case g.offset != nil && !d.listed && d.tool == perfName:
		return fmt.Sprintf("perf's answer, %s+%#x, is reproduced by %s.", q.shown(d.claimed), *g.offset, g.how)
	default:
		return fmt.Sprintf("The answer %s is reproduced by %s.", q.shown(d.claimed), g.how)
	}
}

// count says who sides with whom. We have one vote ourselves.
func (q *checker) count(d dispute) (lines []string, againstUs bool) {
	if d.kind == KindInstructions || d.kind == KindBranches {
		againstUs = d.site.Symbol != nil
		if againstUs {
			lines = []string{"This evidence is against proflens's own names for the file."}
		}
		return lines, againstUs
	}
	kind := d.kind
	if kind == KindDWARF {
		kind = KindFunction
	}
	var with, against []string
	for _, v := range d.site.votes {
		switch {
		case v.kind != kind || slices.Contains(with, v.tool) || slices.Contains(against, v.tool):
		case v.withUs:
			with = append(with, v.tool)
		case q.sameName(v.answer, d.claimed):
			against = append(against, v.tool)
		}
	}
	if len(with) > 0 {
		lines = append(lines, fmt.Sprintf("For %s: %s.", q.shown(d.actual), words.List(append([]string{ourName}, with...), 9)))
	}
	if len(against) > 1 {
		lines = append(lines, fmt.Sprintf("For %s: %s.", q.shown(d.claimed), words.List(against, 9)))
	}
	switch {
	case len(against) <= len(with)+1:
		return lines, false
	case d.guess.how != "" && !d.guess.unproven:
		return append(lines, "The majority of the tools is against proflens, but one fault gives them all this answer."), false
	default:
		return append(lines, "The majority of the evidence is against proflens, which may be the one that is wrong."), true
	}
}

// commandsFor returns the commands that let a reader confirm a dispute.
func commandsFor(d dispute) []string {
	s := d.site
	switch {
	case s.Mapping != nil && s.Mapping.Kernel:
		return []string{grep(s.name(), d.claimed) + " /proc/kallsyms"}
	case s.match != nil && s.match.Module != nil && s.match.Module.File == nil:
		return []string{grep(s.name(), d.claimed) + " -n " + words.Shell(absolute(s.match.Module.Path))}
	case s.binary() == nil || s.binary().File.Info == nil:
		return headerCommands(d)
	}
	return slices.Concat(codeCommands(d), symbolCommands(d), headerCommands(d))
}

func grep(names ...string) string {
	args := []string{"grep", "-F"}
	for _, name := range names {
		if name != unknownName {
			args = append(args, "-e", name)
		}
	}
	return words.Shell(args...)
}

// codeCommands show the line table or the instructions around a site.
func codeCommands(d dispute) []string {
	s := d.site
	switch {
	case d.kind == KindLine || d.kind == KindInlining || d.kind == KindDWARF:
		path, _ := describedBy(s.binary())
		return []string{words.Shell("readelf", "-W", "--debug-dump=decodedline", path) + " | " + grep(fmt.Sprintf("%#x", s.LinkAddress>>8))}
	case s.nominal() != nil && (d.kind == KindInstructions || d.kind == KindBranches || isStub(s.Symbol) || d.guess.fault == replacedCode):
		return []string{words.Shell("objdump", "-d", fmt.Sprintf("--start-address=%#x", s.nominal().Start),
			fmt.Sprintf("--stop-address=%#x", s.LinkAddress+16), absolute(s.binary().Path)) + " | tail"}
	}
	return nil
}

// symbolCommands show where the functions in dispute lie.
func symbolCommands(d dispute) []string {
	var names []string
	if s := d.site; s.Symbol != nil && !isStub(s.Symbol) {
		names = append(names, s.Symbol.Name)
	}
	switch d.kind {
	case KindFunction, KindDWARF, KindFoldedCode, KindInstructions:
		if d.guess.fault != differentFile || len(names) > 0 {
			names = append(names, d.claimed)
		}
	}
	if len(names) == 0 {
		return nil
	}
	path, stripped := describedBy(d.site.binary())
	flags := "-nS"
	if stripped {
		flags += "D"
	}
	return []string{words.Shell("nm", flags, path) + " | " + grep(names...)}
}

// headerCommands show the segments or the identity of the files that a fault is about.
func headerCommands(d dispute) (commands []string) {
	var paths []string
	if binary := d.site.binary(); binary != nil && binary.File.Info != nil {
		paths = append(paths, absolute(binary.Path))
	}
	if d.guess.path != "" {
		paths = slices.Compact(append(paths, absolute(d.guess.path)))
	}
	if len(paths) == 0 {
		return nil
	}
	switch d.guess.fault {
	case debugOffsets, oneDelta, oldTailOffset, dataSymbol, unexplained:
		return []string{words.Shell(append([]string{"readelf", "-lW"}, paths...)...) + " | grep -e LOAD -e File:"}
	case differentFile, unprovenFile, changedFile, otherMapping:
		return []string{
			words.Shell(append([]string{"readelf", "-n"}, paths...)...) + " | grep -e ID: -e File:",
			words.Shell(append([]string{"ls", "-liL", "--full-time"}, paths...)...),
		}
	}
	return nil
}
