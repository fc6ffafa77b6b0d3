package convert_test

import (
	"bytes"
	"debug/elf"
	"os"
	"testing"

	"github.com/proflens/proflens/internal/command/convert"
	"github.com/proflens/proflens/internal/perf/perfevent"
	"github.com/proflens/proflens/internal/perf/perffile"
	"github.com/proflens/proflens/internal/testing/testenv"
	"github.com/proflens/proflens/internal/warn"
)

// The calls of __fentry__ and of the thunk are five bytes that the kernel patches as it boots.
const kernelSource = `volatile int sink;
void __fentry__(void) {}
__attribute__((section(".init.text"))) void start(void) {}
__attribute__((noinline)) void handler(void) {
  asm volatile("call __fentry__");
  sink = 1;
  asm volatile("handler_return:");
}
void _text(void) {
  sink = 2;
  asm volatile("thunk_call: call __fentry__");
  sink = 3;
  asm volatile("text_return:");
}
`

// writeKernelRecording writes one sample, of a boot that moved the kernel by some offset.
func (b bench) writeKernelRecording(name string, id []byte, text, moved uint64, oldestFirst ...[2]uint64) string {
	attr := perfevent.Attr{Period: 1, SampleType: perfevent.SampleIP | perfevent.SampleTID | perfevent.SampleBranchStack,
		BranchSampleType: perfevent.BranchAny}
	file, err := os.Create(b.path(name))
	b.check(err)
	defer file.Close()
	w, err := perffile.NewWriter(file, perffile.Description{Events: []perffile.Event{{Name: "branches", Attr: attr, IDs: []uint64{1}}}})
	b.check(err)
	format := perfevent.NewFormat(attr, perfevent.LittleEndian)
	sample := perfevent.Sample{Misc: perfevent.MiscKernel, IP: text + moved}
	for _, edge := range oldestFirst {
		sample.Branches = append([]perfevent.Branch{{From: edge[0] + moved, To: edge[1] + moved}}, sample.Branches...)
	}
	const size = 1 << 24
	records := format.AppendMmap(nil, &perfevent.Mmap{Misc: perfevent.MiscKernel, PID: -1, Prot: 5,
		Start: text&^0xfff + moved, Length: size, Offset: text + moved, Path: "[kernel.kallsyms]_text"})
	_, err = w.Write(format.AppendSample(records, &sample))
	b.check(err)
	w.AddBuildID(perffile.BuildID{Path: "[kernel.kallsyms]", ID: id})
	b.check(w.Close())
	return name
}

func TestKernelBranchesAreMovedBackAndUnpatched(t *testing.T) {
	b := newBench(t)
	testenv.WriteFile(t, b.dir, "kernel.c", kernelSource)
	b.run("clang", "-O2", "-g", "-mcmodel=kernel", "-fno-pic", "-static", "-nostdlib", "-fuse-ld=lld", "kernel.c", "-o", "vmlinux",
		"-Wl,--build-id=sha1,--image-base=0xffffffff81000000,-e,_text")
	file, err := elf.Open(b.path("vmlinux"))
	b.check(err)
	defer file.Close()
	symbols, err := file.Symbols()
	b.check(err)
	at := map[string]uint64{}
	for _, s := range symbols {
		at[s.Name] = s.Value
	}
	note, err := file.Section(".note.gnu.build-id").Data()
	b.check(err)
	const idAt, shortCall = 16, 2
	branches := [][2]uint64{
		{at["start"], at["_text"]}, {at["thunk_call"], at["handler"]},
		{at["handler_return"], at["thunk_call"] + shortCall}, {at["text_return"], at["start"]},
	}
	result := b.convert(convert.LLVM, "vmlinux",
		b.writeKernelRecording("monday", note[idAt:], at["_text"], 0x1e000000, branches...),
		b.writeKernelRecording("tuesday", note[idAt:], at["_text"], 0x2400000, branches...))
	if result.Ranges.Used != 6 || len(result.Ranges.Dropped) > 0 {
		t.Errorf("ranges: %+v", result.Ranges)
	}
	b.contains(string(result.Profile), " 1: 2\n 2: 2 handler:2\n 3: 2\n", ":2\n 1: 2\n 2: 2\n")
	if warn.KernelAssumed.In(result.Diagnostics) {
		t.Errorf("the build ID proves the kernel, yet: %v", result.Diagnostics)
	}
	other := b.writeKernelRecording("other", bytes.Repeat([]byte{7}, 20), at["_text"], 0, branches...)
	b.refuses(convert.LLVM, "vmlinux", other, "not the kernel that was recorded")
}
