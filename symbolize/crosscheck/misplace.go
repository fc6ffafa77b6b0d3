package crosscheck

import (
	"debug/elf"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/binary/buildcache"
	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/binary/module"
	"github.com/proflens/proflens/profile"
)

// A misplacement is where a tool with a fault would look a site up.
type misplacement struct {
	fault   fault
	binary  *module.Module
	address uint64
	// path is the file that misled the tool, and how says what it did, as a clause.
	path, how string
}

// misplacements replays the faults that lead to a wrong file or a wrong address.
func (q *checker) misplacements(s *site) []misplacement {
	if s.Mapping == nil || s.Mapping.Kernel {
		return nil
	}
	others := q.otherFiles(s)
	all := slices.Concat(tailOfSplit(s), byDebugHeaders(s, others), byOneDelta(s), q.inOtherMappings(s), inOtherFiles(s, others))
	return slices.DeleteFunc(all, func(m misplacement) bool { return m.binary == s.binary() && m.address == s.LinkAddress })
}

func (s *site) fileOffset() uint64 { return s.fileMapping().FileOffset(s.Address) }

func tailOfSplit(s *site) []misplacement {
	whole := s.Mapping.SplitFrom
	if whole == nil || s.binary() == nil {
		return nil
	}
	address, ok := s.match.Address(s.Address - (s.Mapping.Start - whole.Start))
	if !ok {
		return nil
	}
	return []misplacement{{oldTailOffset, s.binary(), address, s.binary().Path,
		fmt.Sprintf("giving this piece of a split mapping the whole one's file offset %#x", whole.Offset)}}
}

// deltas returns the differences between address and file offset in a file's
// headers. Tools take them from the sections or from the segments.
func deltas(file *elffile.File) (found []uint64) {
	for _, s := range file.Sections {
		if elffile.IsCode(s) {
			found = append(found, s.Addr-s.Offset)
		}
	}
	for _, p := range file.Progs {
		if p.Type == elf.PT_LOAD {
			found = append(found, p.Vaddr-p.Off)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func byDebugHeaders(s *site, others []otherFile) (found []misplacement) {
	if s.binary() == nil {
		return nil
	}
	files := []*elffile.File{s.binary().File, s.binary().DebugFile()}
	for _, other := range others {
		if id := other.File.BuildID; id != "" && id == s.binary().File.BuildID {
			files = append(files, other.File)
		}
	}
	for _, file := range files {
		if file == nil || !file.DebugOnly() {
			continue
		}
		for _, delta := range deltas(file) {
			if address := s.fileOffset() + delta; file.CodeSection(address) != nil {
				found = append(found, misplacement{debugOffsets, s.binary(), address, file.Path,
					"taking file offsets from the headers of " + file.Path + ", which objcopy rewrote"})
			}
		}
	}
	return found
}

func byOneDelta(s *site) (found []misplacement) {
	if s.binary() == nil || s.binary().File.DebugOnly() {
		return nil
	}
	for _, delta := range deltas(s.binary().File) {
		if address := s.fileOffset() + delta; s.binary().File.CodeSection(address) != nil {
			found = append(found, misplacement{oneDelta, s.binary(), address, s.binary().Path,
				fmt.Sprintf("adding another segment's %#x to the file offset, and not this one's %#x",
					delta, s.LinkAddress-s.fileOffset())})
		}
	}
	return found
}

func (q *checker) inOtherMappings(s *site) (found []misplacement) {
	if q.byPID == nil {
		q.byPID = map[int][]*profile.Mapping{}
		for _, m := range q.profile.Mappings {
			if !m.Anonymous() && !m.Kernel && m.SplitFrom == nil {
				q.byPID[m.PID] = append(q.byPID[m.PID], m)
			}
		}
	}
	for _, m := range q.byPID[s.Mapping.PID] {
		if s.Address < m.Start || s.Address >= m.End || m.Path == s.fileMapping().Path && s.Mapping.Doubt == "" {
			continue
		}
		if binary, err := q.finder.Open(m.Path); err == nil {
			if address, ok := binary.File.Address(m.FileOffset(s.Address)); ok {
				found = append(found, misplacement{otherMapping, binary, address, m.Path,
					"taking the mapping of " + m.Path + " for the one in place at the time"})
			}
		}
	}
	return found
}

// An otherFile is one that a tool might read in the place of ours.
type otherFile struct {
	*module.Module
	// why says how it is known to be another, if it is.
	why string
	// plausible is set if it may be a copy of what ran after all.
	plausible bool
}

func (q *checker) otherFiles(s *site) []otherFile {
	files, known := q.others[s.Mapping]
	if known {
		return files
	}
	reasons := map[string]string{}
	paths := q.perfSearchPaths(s)
	for _, r := range s.match.Rejected {
		paths, reasons[r.Path] = append(paths, r.Path), r.Why
	}
	for _, path := range paths {
		other, err := q.finder.Open(path)
		if err != nil || slices.ContainsFunc(files, func(f otherFile) bool { return f.Module == other }) {
			continue
		}
		if ours := s.binary(); ours == nil || !other.File.Same(ours.File) && !other.File.Same(ours.DebugFile()) {
			files = append(files, otherFile{other, reasons[path], q.isPlausible(other, s)})
		}
	}
	q.others[s.Mapping] = files
	return files
}

// isPlausible reports whether only a file's inode and times speak against it,
// while the samples fall on its instructions.
func (q *checker) isPlausible(other *module.Module, s *site) bool {
	const enough = 100
	if s.binary() != nil || s.Mapping.BuildID != "" || s.Mapping.Fingerprint != "" {
		return false
	}
	sites := q.sitesWhere(func(t *site) bool { return t.Mapping == s.Mapping })
	return len(sites) > 1 && !slices.ContainsFunc(sites[:min(len(sites), enough)], func(t *site) bool {
		address, ok := other.File.Address(t.fileOffset())
		symbol, _ := other.Symbol(address)
		return !ok || symbol != nil && len(other.Misaligned(symbol, []uint64{address})) > 0
	})
}

// perfSearchPaths lists where perf looks for a mapping's symbols.
func (q *checker) perfSearchPaths(s *site) (paths []string) {
	const system = "/usr/lib/debug"
	m := s.fileMapping()
	recorded := strings.TrimSuffix(m.Path, " (deleted)")
	places := []string{recorded, system + recorded, system + recorded + ".debug"}
	if s.binary() != nil {
		if link, _ := s.binary().File.DebugLink(); link != "" {
			dir := filepath.Dir(recorded)
			places = append(places, filepath.Join(dir, link), filepath.Join(dir, ".debug", link), filepath.Join(system, dir, link))
		}
	}
	for _, root := range append([]string{"/"}, q.finder.Options().SymFS...) {
		for _, place := range places {
			paths = append(paths, filepath.Join(root, place))
		}
	}
	for _, dir := range append([]string{buildcache.Default()}, q.finder.Options().BuildIDDirs...) {
		paths = append(paths, buildcache.Candidates(dir, m.BuildID, "")...)
	}
	return paths
}

func inOtherFiles(s *site, others []otherFile) (found []misplacement) {
	for _, other := range others {
		how := "reading " + other.Path + ", which is not the file that ran"
		if other.why != "" {
			how += " (" + other.why + ")"
		}
		if address, ok := other.File.Address(s.fileOffset()); ok && !other.File.DebugOnly() {
			m := misplacement{differentFile, other.Module, address, other.Path, how}
			if other.plausible {
				m.fault, m.how = unprovenFile, "reading "+other.Path+", which may be a copy of what ran or another build"
			}
			found = append(found, m)
		}
		if s.binary() != nil {
			found = append(found, misplacement{differentFile, other.Module, s.LinkAddress, other.Path,
				"taking the symbols of " + other.Path + ", which is from another build"})
		}
	}
	return found
}
