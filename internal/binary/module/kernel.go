package module

import (
	"cmp"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/proflens/proflens/internal/binary/buildcache"
	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/profile"
)

func (r *Recording) findKernel(m *profile.Mapping) *Match {
	if strings.HasPrefix(m.Path, "[guest") {
		return failure("it is the kernel of a virtual machine")
	}
	if !strings.HasPrefix(m.Path, buildcache.Kernel) && !strings.Contains(filepath.Base(m.Path), "vmlinux") {
		return r.findKernelModule(m)
	}
	reference, recorded := referenceSymbol(m), m.Offset
	if file := r.finder.withID(m.BuildID, r.vmlinuxPaths()); file != nil && recorded != 0 {
		if linked, ok := symbolValue(file, reference); ok {
			return &Match{Module: r.finder.module(file, file.Path), bias: recorded - linked}
		}
	}
	for _, path := range r.kallsymsPaths(m.BuildID) {
		list := r.finder.readKallsyms(path)
		switch listed := list.marks[reference]; {
		case listed == 0:
		case listed == recorded, recorded == 0 && path == r.finder.host("proc/kallsyms") && r.sameBoot():
			return &Match{Module: list.module("", 0)}
		case recorded != 0 && m.BuildID != "":
			return &Match{Module: list.module("", 0), bias: recorded - listed, Inferred: "the symbols of another boot of the same kernel"}
		}
	}
	if r.isRunningKernel(m.BuildID) && (recorded == 0 || len(r.finder.readKallsyms(r.finder.host("proc/kallsyms")).marks) == 0) {
		return failure("the kernel's addresses are hidden; set kernel.kptr_restrict to 0 or run as root, both to record and to read")
	}
	return failure("the running kernel is not known to be the one recorded; name its vmlinux with --binary, or bring the build-ID cache")
}

// referenceSymbol is what the name of the kernel's mapping ends in. The mapping's offset is where that was.
func referenceSymbol(m *profile.Mapping) string {
	_, reference, _ := strings.Cut(m.Path, "]")
	return cmp.Or(reference, "_text")
}

// KernelBias says by how much a boot moved the kernel whose vmlinux this is.
func (m *Module) KernelBias(mapping *profile.Mapping) (bias uint64, ok bool) {
	linked, ok := symbolValue(m.File, referenceSymbol(mapping))
	return mapping.Offset - linked, ok
}

func (r *Recording) vmlinuxPaths() []string {
	var paths []string
	for _, pattern := range [...]string{
		"/boot/vmlinux-%s", "/usr/lib/debug/boot/vmlinux-%s", "/usr/lib/debug/lib/modules/%s/vmlinux", "/lib/modules/%s/build/vmlinux",
	} {
		paths = append(paths, r.finder.underRoots(fmt.Sprintf(pattern, r.profile.Host.KernelRelease))...)
	}
	return paths
}

func symbolValue(file *elffile.File, name string) (uint64, bool) {
	symbols := file.Symbols(elf.SHT_SYMTAB)
	for i := symbols.Len() - 1; i > 0; i-- {
		if s := symbols.At(i); symbols.Name(s.NameOffset) == name {
			return s.Value, true
		}
	}
	return 0, false
}

// kallsymsPaths puts kept copies first, because the kernel is slow to list itself.
func (r *Recording) kallsymsPaths(buildID string) []string {
	var paths []string
	for _, dir := range r.finder.buildIDDirs() {
		paths = append(paths, buildcache.Kallsyms(dir, buildID))
	}
	if r.isRunningKernel(buildID) {
		paths = append(paths, r.finder.host("proc/kallsyms"))
	}
	return paths
}

func (r *Recording) isRunningKernel(buildID string) bool {
	if running := r.finder.hostBuildID("sys/kernel/notes"); buildID != "" && running != "" {
		return sameID(buildID, running)
	}
	return r.sameBoot()
}

// sameBoot reports whether the recording was made here, since the machine last
// started. A recording that was copied later looks younger than it is, so
// callers compare addresses or build IDs too where they can.
func (r *Recording) sameBoot() bool {
	p := r.profile
	release, _ := readRegular(r.finder.host("proc/sys/kernel/osrelease"))
	stat, _ := readRegular(r.finder.host("proc/stat"))
	_, rest, _ := strings.Cut(stat, "\nbtime ")
	line, _, _ := strings.Cut(rest, "\n")
	booted, err := strconv.ParseInt(line, 10, 64)
	return err == nil && !r.isForeign() && p.Host.KernelRelease == strings.TrimSpace(release) &&
		(p.RecordedBy.IsZero() || p.RecordedBy.Add(-p.Duration).After(time.Unix(booted, 0)))
}

// findKernelModule takes the running kernel's list if the module has not moved,
// and otherwise the module's file.
func (r *Recording) findKernelModule(m *profile.Mapping) *Match {
	name, _, _ := strings.Cut(strings.Trim(filepath.Base(m.Path), "[]"), ".ko")
	name = strings.ReplaceAll(name, "-", "_")
	loadedID := r.finder.hostBuildID(filepath.Join("sys/module", name, "notes/.note.gnu.build-id"))
	if r.sameBoot() && r.finder.moduleAddress(name) == m.Start && (m.BuildID == "" || sameID(m.BuildID, loadedID)) {
		return &Match{Module: r.finder.readKallsyms(r.finder.host("proc/kallsyms")).module(name, m.End)}
	}
	if file := r.finder.withID(m.BuildID, r.finder.underRoots(m.Path)); file != nil && startsWithText(file) {
		text := file.Section(".text")
		return &Match{Module: r.finder.module(file, m.Path), bias: m.Start, limit: text.Size,
			Inferred: "the module's file, whose .text is loaded first"}
	}
	return failure("the kernel module is not loaded as it was when recorded; name its .ko file with --binary")
}

func startsWithText(file *elffile.File) bool {
	for _, s := range file.Sections {
		if elffile.IsCode(s) && s.Size > 0 && !strings.HasPrefix(s.Name, ".init") {
			return s.Name == ".text" && file.Type == elf.ET_REL
		}
	}
	return false
}

func (f *Finder) host(path string) string { return filepath.Join(f.root, path) }

func (f *Finder) hostBuildID(path string) string {
	notes, _ := os.ReadFile(f.host(path))
	return elffile.BuildIDInNotes(notes, binary.NativeEndian)
}

// moduleAddress returns where a module is loaded, or 0.
func (f *Finder) moduleAddress(name string) uint64 {
	list, _ := readRegular(f.host("proc/modules"))
	for line := range strings.Lines(list) {
		if fields := strings.Fields(line); len(fields) > 5 && fields[0] == name {
			address, _ := strconv.ParseUint(fields[5], 0, 64)
			return address
		}
	}
	return 0
}
