package record

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/binary/buildcache"
	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/perf/perfevent"
	"github.com/proflens/proflens/internal/perf/perffile"
	"github.com/proflens/proflens/internal/perf/pmu"
	"github.com/proflens/proflens/internal/perf/proc"
	"github.com/proflens/proflens/internal/warn"
)

// A kernelImage is the running kernel, and whether it was sampled.
type kernelImage struct {
	kallsyms, buildID string
	// reference is the symbol at start, by which readers undo a random base.
	reference  string
	start, end uint64
	// beyondText is set by a sample in a module or in generated code.
	sampled, beyondText bool
}

// describeKernel writes the mappings of the kernel and its modules.
func (r *recording) describeKernel(machine pmu.Machine) {
	k := &r.kernel
	k.kallsyms = filepath.Join(string(machine), "proc/kallsyms")
	k.buildID = noteBuildID(machine, "sys/kernel/notes")
	text := proc.FindKernelSymbol(k.kallsyms, proc.TextStart...)
	k.reference, k.start = text.Name, text.Address
	if k.start == 0 {
		return
	}
	// Listing all symbols takes a tenth of a second, so only do that where iomem hides the size.
	k.end = k.start + kernelCodeSize(machine)
	if k.end == k.start {
		k.end = proc.FindKernelSymbol(k.kallsyms, "_etext").Address
	}
	r.addKernelMapping(buildcache.Kernel+k.reference, k.buildID, k.start, k.end-k.start, k.start)
	for line := range strings.Lines(machine.Read("proc/modules")) {
		var name, ignored string
		var size, start uint64
		if _, err := fmt.Sscan(line, &name, &size, &ignored, &ignored, &ignored, &start); err == nil && start != 0 {
			r.addKernelMapping("["+name+"]", noteBuildID(machine, "sys/module/"+name+"/notes/.note.gnu.build-id"), start, size, 0)
		}
	}
}

func (r *recording) addKernelMapping(name, buildID string, start, length, offset uint64) {
	id, _ := hex.DecodeString(buildID)
	r.addMade(r.format.AppendMmap(r.scratch[:0], &perfevent.Mmap{
		Origin: r.origin(-1, 0, 0), Misc: perfevent.MiscKernel, PID: -1, Path: name, BuildID: id,
		Start: start, Length: length, Offset: offset, Prot: unix.PROT_READ | unix.PROT_EXEC,
	}))
}

func noteBuildID(machine pmu.Machine, path string) string {
	notes, _ := os.ReadFile(filepath.Join(string(machine), path))
	return elffile.BuildIDInNotes(notes, binary.NativeEndian)
}

func kernelCodeSize(machine pmu.Machine) uint64 {
	for line := range strings.Lines(machine.Read("proc/iomem")) {
		var first, last uint64
		if _, err := fmt.Sscanf(strings.TrimSpace(line), "%x-%x : Kernel code", &first, &last); err == nil && last > first {
			return last - first + 1
		}
	}
	return 0
}

func (k *kernelImage) touch(address uint64) {
	k.sampled = true
	k.beyondText = k.beyondText || address < k.start || address >= k.end
}

// keep stores the symbols of a kernel that was sampled.
func (k *kernelImage) keep(writer *perffile.Writer, dir string) (warnings diagnostic.List) {
	if !k.sampled || k.kallsyms == "" {
		return nil
	}
	if k.start == 0 {
		return diagnostic.List{warn.KernelHidden.New()}
	}
	if !buildcache.Recordable(k.buildID) {
		return nil
	}
	id, _ := hex.DecodeString(k.buildID)
	writer.AddBuildID(perffile.BuildID{Path: buildcache.Kernel, ID: id, Kernel: true})
	if dir == "" {
		return nil
	}
	// Modules come and go, but the kernel's own symbols only move at boot.
	if proc.FindKernelSymbol(buildcache.Kallsyms(dir, k.buildID), k.reference).Address == k.start && !k.beyondText {
		return nil
	}
	if err := buildcache.AddKallsyms(dir, k.buildID, k.kallsyms); err != nil {
		return diagnostic.List{warn.KallsymsNotKept.New(dir, rootCause(err))}
	}
	return nil
}
