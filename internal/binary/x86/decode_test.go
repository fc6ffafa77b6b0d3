package x86_test

import (
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/proflens/proflens/internal/binary/x86"
	"github.com/proflens/proflens/internal/testing/testenv"
)

func TestLengths(t *testing.T) {
	for name, text := range map[string]string{
		"endbr64":            "f30f1efa",
		"adcx":               "66480f38f6c3",
		"rdssp":              "f3480f1ec8",
		"vzeroupper":         "c5f877",
		"movabs":             "48b80102030405060708",
		"mov from an offset": "a10102030405060708",
		"enter":              "c8100000",
		"test, 16 bits":      "66f7c10102",
		"not":                "f7d1",
		"pop":                "8f00",
		"vprotd":             "8fe878c2c107",
		"bextr, immediate":   "8fea7810c101020304",
		"extrq":              "660f78c00102",
		"pfadd":              "0f0fc19e",
		"mov from cr0":       "0f2005",
		"vaddph":             "62f57c4858c1",
		"rex2 mov":           "d558b80102030405060708",
		"apx add":            "62f47d1881c10102",
		"call for TLS":       "666648e801020304",
	} {
		code, _ := hex.DecodeString(text)
		if in, err := x86.Decode(append(code, 0x90, 0x90)); err != nil || int(in.Len) != len(code) {
			t.Errorf("%s: length %d, %v; want %d", name, in.Len, err, len(code))
		}
		if _, err := x86.Decode(code[:len(code)-1]); !errors.Is(err, x86.ErrTruncated) {
			t.Errorf("%s without its last byte: %v", name, err)
		}
	}
}

func TestInvalid(t *testing.T) {
	for _, text := range []string{"06", "0f04", "c4e07800c0", strings.Repeat("66", 15) + "90"} {
		code, _ := hex.DecodeString(text)
		if _, err := x86.Decode(code); !errors.Is(err, x86.ErrInvalid) {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestAgainstObjdump(t *testing.T) {
	for _, library := range []string{"libc.so.6", "libm.so.6", "libmvec.so.1"} {
		path := testenv.File(t, "/usr/lib/x86_64-linux-gnu/"+library)
		var code []byte
		var addresses []uint64
		for line := range strings.Lines(testenv.Run(t, "", "objdump", "-d", "-z", "-j", ".text", "--insn-width=15", path)) {
			fields := strings.Split(strings.TrimSpace(line), "\t")
			if len(fields) != 3 {
				continue
			}
			address, _ := strconv.ParseUint(strings.TrimSuffix(fields[0], ":"), 16, 64)
			bytes, _ := hex.DecodeString(strings.ReplaceAll(fields[1], " ", ""))
			if bytes[0] == 0x9b && len(bytes) > 1 { // objdump joins fwait to what follows
				code, addresses = append(code, 0x9b), append(addresses, address)
				bytes, address = bytes[1:], address+1
			}
			code, addresses = append(code, bytes...), append(addresses, address)
			if err := agree(address, bytes, fields[2]); err != nil {
				t.Fatalf("%s: %s: %v", library, line, err)
			}
		}
		count := 0
		for address := range x86.Instructions(code, addresses[0]) {
			if address != addresses[count] {
				t.Fatalf("%s: an instruction at %#x, want %#x", library, address, addresses[count])
			}
			count++
		}
		if count != len(addresses) || count < 10000 {
			t.Errorf("%s: %d instructions of %d", library, count, len(addresses))
		}
	}
}

func agree(address uint64, code []byte, assembly string) error {
	in, err := x86.Decode(code)
	if err != nil || int(in.Len) != len(code) {
		return errors.Join(fmt.Errorf("length %d", in.Len), err)
	}
	words := strings.Fields(assembly)
	for len(words) > 1 && strings.Contains(" notrack bnd repz data16 rex.W addr32 cs ds ", " "+words[0]+" ") {
		words = words[1:]
	}
	if want := branchOf(words); in.Branch != want {
		return fmt.Errorf("branch kind %d, want %d", in.Branch, want)
	}
	if target, ok := in.Target(address); ok && words[1] != strconv.FormatUint(target, 16) {
		return fmt.Errorf("target %#x", target)
	}
	operand, ok := in.RIPRelative(address)
	if ok != strings.Contains(assembly, "(%rip)") || ok && !strings.Contains(assembly, fmt.Sprintf("# %x", operand)) {
		return fmt.Errorf("operand %#x, %t", operand, ok)
	}
	want := strings.HasPrefix(words[0], "nop") || words[0] == "int3" ||
		strings.HasSuffix(assembly, "xchg   %ax,%ax")
	if in.IsPadding() != want {
		return fmt.Errorf("IsPadding is not %t", want)
	}
	return nil
}

func branchOf(words []string) x86.Branch {
	name, indirect := words[0], len(words) > 1 && words[1][0] == '*'
	switch {
	case name == "ret":
		return x86.Return
	case name == "call" && indirect:
		return x86.IndirectCall
	case name == "call":
		return x86.Call
	case name == "jmp" && indirect:
		return x86.IndirectJump
	case name == "jmp":
		return x86.Jump
	case name[0] == 'j' || strings.HasPrefix(name, "loop"):
		return x86.Conditional
	}
	return x86.NotBranch
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte("\x62\xf1\x7c\x48\x10\x84\x24\x01\x02\x03\x04"))
	f.Add([]byte(strings.Repeat("\x66", 14) + "\x62\xf7\x7c\x48\x10\x84"))
	f.Fuzz(func(t *testing.T, code []byte) {
		in, err := x86.Decode(code)
		if err != nil {
			return
		}
		if again, err := x86.Decode(code[:in.Len]); err != nil || again != in {
			t.Errorf("bytes after the instruction changed it: %+v, then %+v, %v", in, again, err)
		}
	})
}
