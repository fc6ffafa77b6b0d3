package cfi

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"
	"testing"

	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/testing/testenv"
)

func TestRowsAreThoseOfReadelf(t *testing.T) {
	arm := []string{"sp"}
	for i := 30; i >= 0; i-- {
		arm = slices.Insert(arm, 0, fmt.Sprint("x", i))
	}
	for path, registers := range map[string][]string{
		"/usr/lib/x86_64-linux-gnu/libc.so.6":  strings.Fields("rax rdx rcx rbx rsi rdi rbp rsp r8 r9 r10 r11 r12 r13 r14 r15"),
		"/usr/aarch64-linux-gnu/lib/libc.so.6": arm,
	} {
		file, err := elffile.Open(testenv.File(t, path))
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		section, compared := EHFrame(file), 0
		for block := range strings.SplitSeq(testenv.Run(t, "", "readelf", "-wN", "-wF", path), "\n\n") {
			if lines := strings.Split(block, "\n"); strings.Contains(lines[0], " FDE ") && len(lines) > 2 {
				for _, line := range lines[2:] {
					compared += compareRow(t, section, registers, strings.Fields(lines[1]), strings.Fields(line))
				}
			}
		}
		if compared < 10_000 {
			t.Errorf("%s: only %d rows were compared", path, compared)
		}
	}
}

// compareRow checks the CFA and the registers that are saved at an offset from it.
func compareRow(t *testing.T, section *Section, registers, columns, want []string) (compared int) {
	address, _ := strconv.ParseUint(want[0], 16, 64)
	entry, ok := section.Find(address)
	if !ok || len(want) != len(columns) || entry.Start == address && len(entry.Rows()) == 0 {
		return 0 // a row at the very end of a function, or a register in a register
	}
	rows := entry.Rows()
	rule := rows[sort.Search(len(rows), func(i int) bool { return rows[i].Start > address })-1]
	cfa := "exp"
	if !rule.Computed {
		cfa = fmt.Sprintf("%s%+d", registers[rule.Base], rule.Offset)
	}
	if cfa != want[1] {
		t.Fatalf("%#x: the CFA is %s, not %s", address, cfa, want[1])
	}
	for i, name := range columns[2:] {
		column := slices.Index(registers, name)
		if name == "ra" {
			column = int(rule.Return)
		}
		saved, place := rule.Of(uint8(column)), want[2+i]
		if column >= 0 && (saved.Kind == AtOffset || place[0] == 'c') && fmt.Sprintf("c%+d", saved.Value) != place {
			t.Fatalf("%#x: %s is at %+v, not %s", address, name, saved, place)
		}
	}
	return 1
}

// thread has 100 times its number in each register, and its address plus 1 in each word.
type thread struct{}

func (thread) Register(column uint64) (uint64, bool) { return 100 * column, column < Columns }
func (thread) Word(address uint64) (uint64, bool)    { return address + 1, address != 0 }

func sectionOf(data []byte, debug bool) *Section {
	return &Section{data: data, wordSize: 8, order: binary.LittleEndian, debug: debug, commons: map[uint64]*common{}}
}

func TestExpressions(t *testing.T) {
	for expression, want := range map[string]string{
		"\x77\x08\x80\x0b\x3f\x1a\x3b\x2a\x33\x24\x22": "716 true", // a PLT stub, after its push
		"\x77\x08\x80\x06\x3f\x1a\x3b\x2a\x33\x24\x22": "708 true",
		"\x76\x78\x06":             "593 true", // a realigned frame
		"\x35\x32\x16\x1c\x1f":     "3 true",
		"\x31\x31\x28\x01\x00\x39": "1 true",
		"\x30\x06":                 "1 false",
		"\x2f\xfd\xff":             "0 false", // a loop
		"\x22":                     "0 false",
	} {
		value, ok := sectionOf(append([]byte{byte(len(expression))}, expression...), false).Evaluate(0, thread{})
		if got := fmt.Sprint(value, ok); got != want {
			t.Errorf("%x: got %s, want %s", expression, got, want)
		}
	}
}

func FuzzSection(f *testing.F) {
	const common, entry = "\x01zR\x00\x01\x78\x10\x01\x03\x0c\x07\x08\x90\x01\x00\x00", "\x10\x00\x00\x00\x40\x00\x00\x00\x00" +
		"\x41\x0e\x10\x86\x02\x0a\x44\x0f\x02\x77\x08\x10\x03\x01\x30\x41\x0b\xc6\x00"
	f.Add([]byte("\x14\x00\x00\x00\x00\x00\x00\x00"+common+"\x20\x00\x00\x00\x1c\x00\x00\x00"+entry), false)
	f.Add([]byte("\x14\x00\x00\x00\xff\xff\xff\xff"+common+"\x20\x00\x00\x00\x00\x00\x00\x00"+entry), true)
	f.Fuzz(func(t *testing.T, data []byte, debug bool) {
		section := sectionOf(data, debug)
		for entry := range section.Entries {
			section.Find(entry.Start)
			rows := entry.Rows()
			for i, row := range rows {
				if i > 0 && row.Start <= rows[i-1].Start || row.Start < entry.Start || row.Return >= Columns {
					t.Fatalf("row %d of %+v", i, rows)
				}
				section.Evaluate(row.Offset, thread{})
				for _, saved := range row.Saved {
					section.Evaluate(saved.Value, thread{}, 8)
				}
			}
		}
	})
}
