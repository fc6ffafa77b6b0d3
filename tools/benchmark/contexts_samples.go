package main

import (
	"debug/elf"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/proflens/proflens/internal/perf/perfevent"
	"github.com/proflens/proflens/internal/perf/perffile"
)

// The software sampler takes a call chain at the oldest branch, and llvm-profgen needs it at the newest, as hardware gives it.
// perf and llvm-objdump move it here, so that the peer's input owes nothing to our reader or our decoder.

// elsewhere stands for any address in a library.
const elsewhere = 0x7000_0000_0000

type instruction struct {
	mnemonic string
	next     uint64
}

func parseAddress(digits string) uint64 {
	return must(strconv.ParseUint(strings.TrimPrefix(digits, "0x"), 16, 64))
}

func (s *session) instructions(binary string) map[uint64]instruction {
	listing := s.output(tool("llvm-objdump", "--disassemble", binary))
	code := map[uint64]instruction{}
	for _, found := range regexp.MustCompile(`(?m)^ +([0-9a-f]+): ([0-9a-f ]+)\t(\w+)`).FindAllStringSubmatch(listing, -1) {
		address := parseAddress(found[1])
		code[address] = instruction{found[3], address + uint64(len(strings.Fields(found[2])))}
	}
	return code
}

func (s *session) codeSegment(binary string) elf.ProgHeader {
	file := must(elf.Open(s.path(binary)))
	defer file.Close()
	return file.Progs[slices.IndexFunc(file.Progs, func(p *elf.Prog) bool { return p.Flags&elf.PF_X != 0 })].ProgHeader
}

// samplesAsHardware needs a binary that is not position-independent.
func (s *session) samplesAsHardware(recording, binary string) (samples []perfevent.Sample) {
	code, segment := s.instructions(binary), s.codeSegment(binary)
	entry := regexp.MustCompile(`(0x[0-9a-f]+)\([^)]*\)/(0x[0-9a-f]+)`)
	inCode := func(digits string) uint64 {
		if address := parseAddress(digits); code[address].next != 0 {
			return address
		}
		return elsewhere
	}
	var chain []uint64
	for line := range strings.Lines(s.output(tool("perf", "script", "--no-inline", "-F", "ip,dso,brstack", "-i", recording))) {
		switch {
		case strings.HasSuffix(line, "("+s.path(binary)+")\n"): // a chain has offsets in the file
			chain = append(chain, parseAddress(strings.Fields(line)[0])+segment.Vaddr-segment.Off)
		case strings.HasPrefix(line, "\t"):
			chain = append(chain, elsewhere)
		default:
			var branches []perfevent.Branch
			for _, found := range entry.FindAllStringSubmatch(line, -1) {
				branches = append(branches, perfevent.Branch{From: inCode(found[1]), To: inCode(found[2])})
			}
			if sample := withChainAtNewest(chain, branches, code); len(sample.Branches) > 1 {
				samples = append(samples, sample)
			}
			chain = nil
		}
	}
	return samples
}

// withChainAtNewest replays the calls and returns. It ends the sample at a conditional branch, since llvm-profgen drops one
// that ends in a prologue or an epilogue. It gives up on one that starts in a library, or whose returns show a wrong chain.
func withChainAtNewest(chain []uint64, branches []perfevent.Branch, code map[uint64]instruction) (sample perfevent.Sample) {
	if len(chain) == 0 || chain[0] == elsewhere {
		return sample
	}
	callers := slices.Clone(chain[1:])
	for i, b := range slices.Backward(branches) {
		from := code[b.From]
		returns, to := strings.HasPrefix(from.mnemonic, "ret"), code[b.To]
		inEpilogue := strings.HasPrefix(to.mnemonic, "ret") || strings.HasPrefix(code[to.next].mnemonic, "ret")
		switch {
		case strings.HasPrefix(from.mnemonic, "call"):
			callers = slices.Insert(callers, 0, from.next)
		case len(callers) > 0 && callers[0] == b.To && (returns || b.From == elsewhere && b.To != elsewhere):
			callers = callers[1:]
		case returns:
			return perfevent.Sample{}
		case b.From == elsewhere && b.To != elsewhere: // a callback, whose return address is unknown
			return sample
		case strings.HasPrefix(from.mnemonic, "j") && !strings.HasPrefix(from.mnemonic, "jmp") && !inEpilogue:
			sample = perfevent.Sample{Misc: perfevent.MiscUser, IP: b.To, Branches: branches[i:],
				Callchain: append([]uint64{perfevent.ContextUser, b.To}, callers...)}
		}
	}
	return sample
}

// writeSamples writes them as a perf.data, and as the text that llvm-profgen reads.
func (s *session) writeSamples(samples []perfevent.Sample, binary, recording, script string) {
	attr := perfevent.Attr{Period: 1, BranchSampleType: perfevent.BranchAny,
		SampleType: perfevent.SampleIP | perfevent.SampleTID | perfevent.SampleCallchain | perfevent.SampleBranchStack}
	format, segment := perfevent.NewFormat(attr, perfevent.LittleEndian), s.codeSegment(binary)
	records := format.AppendMmap(nil, &perfevent.Mmap{Misc: perfevent.MiscUser, PID: 1, TID: 1, Prot: 5,
		Start: segment.Vaddr, Length: segment.Memsz, Offset: segment.Off, Path: s.path(binary)})
	text := fmt.Appendf(nil, "PERF_RECORD_MMAP2 1/1: [%#x(%#x) @ %#x 00:00 0 0]: r-xp %s\n",
		segment.Vaddr, segment.Memsz, segment.Off, s.path(binary))
	for _, sample := range samples {
		sample.PID, sample.TID = 1, 1
		records = format.AppendSample(records, &sample)
		for _, address := range sample.Callchain[1:] {
			text = fmt.Appendf(text, "\t%16x\n", address)
		}
		for _, b := range sample.Branches {
			text = fmt.Appendf(text, " %#x/%#x/P/-/-/0 ", b.From, b.To)
		}
		text = append(text, '\n')
	}
	check(os.WriteFile(s.path(script), text, 0o644))
	file := must(os.Create(s.path(recording)))
	defer file.Close()
	w := must(perffile.NewWriter(file, perffile.Description{Events: []perffile.Event{{Name: "branches", Attr: attr, IDs: []uint64{1}}}}))
	must(w.Write(records))
	check(w.Close())
}
