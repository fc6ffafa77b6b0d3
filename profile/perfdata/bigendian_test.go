package perfdata_test

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"testing"

	"github.com/proflens/proflens/internal/perf/perfevent"
	"github.com/proflens/proflens/internal/testing/testenv"
	"github.com/proflens/proflens/profile"
)

// bigEndianRecording is a file as a 64-bit PowerPC machine would write it.
func bigEndianRecording() []byte {
	type words = []uint64
	type halves = []uint32
	pack := func(fields ...any) (b []byte) {
		for _, field := range fields {
			b, _ = binary.Append(b, binary.BigEndian, field)
		}
		return b
	}
	record := func(kind perfevent.Type, misc uint16, fields ...any) []byte {
		body := pack(fields...)
		return pack(uint32(kind), misc, uint16(8+len(body)), body)
	}
	text := func(s string) []byte { return perfevent.AppendString(nil, s) }
	const onceMispredicted, precise2 = 1 << 63, 1 << 48
	origin := pack(halves{7, 8}, uint64(1000))
	attr := pack(halves{perfevent.EventHardware, 112},
		words{1, 4000, plainFields | perfevent.SampleCallchain | perfevent.SampleBranchStack, 0,
			bits.Reverse64(perfevent.FlagSampleIDAll|perfevent.FlagExcludeKernel) | precise2, 0, 0, 0, perfevent.BranchAny, 0, 0, 0, 0},
		words{0, 0})
	data := slices.Concat(
		record(perfevent.TypeComm, 0, halves{7, 8}, text("prog"), origin),
		record(perfevent.TypeMmap2, perfevent.MiscUser, halves{7, 8}, words{0x10000, 0x1000, 0x2000}, halves{8, 1}, words{99, 0},
			halves{5, 2}, text("/absent/prog"), origin),
		record(perfevent.TypeSample, perfevent.MiscUser, uint64(0x10010), halves{7, 8}, words{2000, 33},
			words{3, perfevent.ContextUser, 0x10010, 0x10200}, words{1, 0x10100, 0x10004, onceMispredicted}))
	buildIDs := record(0, perfevent.MiscUser, int32(-1), []byte("01234567890123456789\x00\x00\x00\x00"), text("/absent/prog"))
	host := pack(uint32(8), text("power"))
	const attrsAt = 104
	dataAt, featuresAt := uint64(attrsAt+len(attr)), uint64(attrsAt+len(attr)+len(data)+32)
	return pack([]byte("2ELIFREP"),
		words{104, uint64(len(attr)), attrsAt, uint64(len(attr)), dataAt, uint64(len(data)), 0, 0, 1<<2 | 1<<3, 0, 0, 0}, attr, data,
		words{featuresAt, uint64(len(buildIDs)), featuresAt + uint64(len(buildIDs)), uint64(len(host))}, buildIDs, host)
}

func TestBigEndian(t *testing.T) {
	content := bigEndianRecording()
	narrow := slices.Clone(content)
	copy(narrow[72:], slices.Concat(content[76:80], content[72:76])) // a 32-bit machine's feature bitmap
	for _, content := range [][]byte{content, narrow} {
		var branch profile.Branch
		p := read(t, content, profile.ReadOptions{Branches: func(s *profile.BranchStack) { branch = s.Branches[0] }})
		s := p.Samples[0]
		leaf, caller := p.Locations[s.Stack[0]], p.Locations[s.Stack[1]]
		got := fmt.Sprintf("%s %s %v %d %x %x %s %d %.6s %x %x %v", p.Host.Name, p.Events[0].Name, *s.Task, s.Value,
			leaf.Mapping.FileOffset(leaf.Address), caller.Address,
			leaf.Mapping.Path, leaf.Mapping.File.Inode, leaf.Mapping.BuildID, branch.From.Virtual, branch.To.Virtual, branch.Mispredicted)
		if want := "power instructions:upp {7 prog} 33 2010 10200 /absent/prog 99 303132 10100 10004 true"; got != want ||
			len(p.Warnings) > 0 {
			t.Errorf("got  %s\nwant %s\n%q", got, want, p.Warnings)
		}
	}

	// perf vouches that the file is a faithful one.
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	out := testenv.Run(t, dir, "perf", "script", "-G", "-F", "comm,pid,tid,period,ip,brstack", "-i",
		testenv.WriteFile(t, dir, "perf.data", string(content)))
	if want := "prog 7/8 33 10010 0x10100/0x10004/M/"; !strings.HasPrefix(strings.Join(strings.Fields(out), " "), want) {
		t.Errorf("perf reads %q, want %q", out, want)
	}
}
