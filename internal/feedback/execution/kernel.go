package execution

import (
	"debug/elf"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/proflens/proflens/internal/binary/buildcache"
	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/binary/x86"
	"github.com/proflens/proflens/internal/warn"
)

func isVmlinux(file *elffile.File) bool {
	return file.Type != elf.ET_REL && file.Section(".init.text") != nil
}

// translateKernel is translate for a mapping of the kernel. It takes out the offset by which that boot moved it.
func (m *matcher) translateKernel(file int, binary *Binary) (translation, error) {
	mapping := m.Files[file]
	isImage := strings.HasPrefix(mapping.Path, buildcache.Kernel) || strings.Contains(filepath.Base(mapping.Path), "vmlinux")
	if !binary.kernel || !isImage || mapping.End == 0 && m.hasKernelImage(file) {
		return nil, nil
	}
	switch {
	case mapping.BuildID != "" && strings.TrimRight(mapping.BuildID, "0") != strings.TrimRight(binary.File.BuildID, "0"):
		return nil, fmt.Errorf("%s is not the kernel that was recorded, whose build ID is %s", binary.Name, mapping.BuildID)
	case mapping.Offset == 0:
		return nil, fmt.Errorf("the recording does not say where the kernel was loaded " +
			"(record as root or with kernel.kptr_restrict=0, and give perf script --show-mmap-events)")
	}
	bias, ok := binary.KernelBias(mapping)
	if !ok {
		return nil, fmt.Errorf("%s has no symbol for the start of the kernel; it must not be stripped", binary.Name)
	}
	if mapping.BuildID == "" {
		binary.doubts.Add(warn.KernelAssumed.New(warn.Subject(binary.Name)))
	}
	return func(offset uint64) (uint64, bool) { return offset - mapping.Offset + mapping.Start - bias, true }, nil
}

// hasKernelImage reports whether a file's recording maps the kernel. Its other
// kernel addresses are then those of modules and generated code.
func (m *matcher) hasKernelImage(file int) bool {
	for _, mapping := range m.Recordings[file].Mappings {
		if mapping.Kernel && strings.HasPrefix(mapping.Path, buildcache.Kernel) {
			return true
		}
	}
	return false
}

// mayBePatched reports whether the running kernel may have other code in an instruction's place. It turns
// calls and jumps into no-ops or shorter branches: for tracing, static keys and calls, paravirtualization and retpolines.
func (f *Function) mayBePatched(i int) bool {
	kind := f.Code[i].Branch
	return f.inKernel && (kind.IsCall() || kind == x86.Jump)
}

// undoPatches moves the addresses that lie within a patched instruction onto the file's instructions.
func (e *Execution) undoPatches() {
	for i := range e.Ranges {
		r := &e.Ranges[i]
		if r.To = e.unpatchedSource(r.To); e.Plain {
			r.From = r.To
		} else {
			r.From = min(e.unpatchedTarget(r.From), r.To)
		}
	}
	for i := range e.Edges {
		edge := &e.Edges[i]
		edge.From, edge.To = e.unpatchedSource(edge.From), e.unpatchedTarget(edge.To)
	}
}

func (e *Execution) unpatchedSource(address uint64) uint64 {
	if in, fits := e.InstructionAt(address); !fits && in.Index > 0 && in.mayBePatched(in.Index-1) {
		return in.Code[in.Index-1].Address
	}
	return address
}

func (e *Execution) unpatchedTarget(address uint64) uint64 {
	if in, fits := e.InstructionAt(address); !fits && in.Index > 0 && in.mayBePatched(in.Index-1) {
		return in.Code[in.Index-1].End()
	}
	return address
}
