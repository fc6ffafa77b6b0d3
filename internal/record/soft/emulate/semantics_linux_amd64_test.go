package emulate

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/internal/binary/x86"
)

var cases = flag.Int("cases", 40, "how many random cases to try for each form of instruction")

type tally struct{ compared, whollyKnown int }

// TestAgainstCPU gives the emulator and the CPU the same random instruction and
// state. All that the emulator claims to know afterwards must be right, also
// when some of what it started from was unknown.
func TestAgainstCPU(t *testing.T) {
	c, m, g := newCPU(t), New(), generator{rand.New(rand.NewPCG(5, 5))}
	var total tally
	for _, opcodes := range m.table {
		for _, entries := range opcodes {
			for _, e := range entries {
				for range *cases {
					code := g.instruction(e.form, e.reg)
					if err := try(c, m, g, code, &total); err != nil {
						in, _ := x86.Decode(code)
						t.Errorf("% x: %v", code[:in.Len], err)
						break
					}
				}
			}
		}
	}
	t.Logf("%d instructions compared, %d with no unknown result", total.compared, total.whollyKnown)
	if total.compared < 200**cases || total.whollyKnown < total.compared/2 {
		t.Error("too few to mean anything")
	}
}

// Each x87 instruction that the emulator accepts runs on our own CPU, so none may be invalid.
func TestEveryX87Instruction(t *testing.T) {
	c, m, g := newCPU(t), New(), generator{rand.New(rand.NewPCG(6, 6))}
	var total tally
	for opcode := byte(0xd8); opcode <= 0xdf; opcode++ {
		for modRM := range 256 {
			if modRM >= 0xc0 || modRM&0xc7 == 3 {
				if err := try(c, m, g, []byte{opcode, byte(modRM)}, &total); err != nil {
					t.Errorf("%x %x: %v", opcode, modRM, err)
				}
			}
		}
	}
	if total.compared < 350 {
		t.Errorf("only %d were compared", total.compared)
	}
}

func try(c *cpu, m *Machine, g generator, code []byte, total *tally) error {
	in, err := x86.Decode(code)
	// CPUs disagree on 16-bit branches, which no compiler emits.
	if err != nil || in.Branch != x86.NotBranch && in.Operand16 {
		return nil
	}
	state, data := g.registers(c, in), make([]byte, dataSize)
	g.fill(data)
	g.vectors(c.area)
	c.write(c.code, code)
	c.write(c.data, data)
	c.transferArea(unix.PTRACE_SETREGSET)

	m.begin(c, state, 1000)
	m.vectorState()
	m.loadBytes(c.data, data)
	blurred := g.oneIn(4)
	if blurred {
		g.blur(m, c)
	}
	m.execute([]inst{m.table.prepare(in)})
	isDivision := in.Map == x86.MapOneByte && in.Opcode&^1 == 0xf6
	if m.end != running && (m.end != Trap || !isDivision) {
		return nil
	}
	want, signal := c.execute(state, isString(in))
	switch {
	case signal != unix.SIGTRAP && signal != unix.SIGFPE, signal == unix.SIGFPE && (m.end == Trap || blurred || !isDivision):
		return nil
	case want.IP == c.code && in.Map == x86.Map0F38: // a gather has done a part, and will fault
		return nil
	case signal == unix.SIGFPE || m.end == Trap:
		return fmt.Errorf("the CPU got %v, but the burst is %v", signal, m.end)
	}
	total.compared++
	if m.unknown == [16]uint8{} && m.vectors.unknown[in.Reg]&1 == 0 && !m.tainted {
		total.whollyKnown++
	}
	if err := compareRegisters(m, want); err != nil {
		return fmt.Errorf("%w, from %x", err, state)
	}
	if err := compareVectors(m, c); err != nil {
		return err
	}
	return compareMemory(m, c)
}

func compareRegisters(m *Machine, want Registers) error {
	for i, got := range m.General {
		for at := range 8 {
			if m.unknown[i]>>at&1 == 0 && byte((got^want.General[i])>>(8*at)) != 0 {
				return fmt.Errorf("register %d is %#x, want %#x", i, got, want.General[i])
			}
		}
	}
	if wrong := (m.Flags ^ want.Flags) & (status | direction) &^ m.unknownFlags; wrong != 0 {
		return fmt.Errorf("flags %#x are wrong", wrong)
	}
	if m.IP != want.IP {
		return fmt.Errorf("the next instruction is at %#x, want %#x", m.IP, want.IP)
	}
	return nil
}

func compareVectors(m *Machine, c *cpu) error {
	var want vectorState
	want.parse(c.ExtendedState())
	for i, got := range m.vectors.registers {
		unknown := m.vectors.unknown[i] | want.unknown[i]
		for at := range got {
			if unknown>>at&1 == 0 && got[at] != want.registers[i][at] {
				return fmt.Errorf("byte %d of vector %d is wrong:\n got %x\nwant %x", at, i, got, want.registers[i])
			}
		}
	}
	// Between the tags and the registers lie the addresses of the last instruction.
	if got := &m.vectors.x87; !got.unknown && !got.controlUnknown && got.image[0]&x87Masks == x87Masks &&
		(!bytes.Equal(got.image[:5], want.x87.image[:5]) || !bytes.Equal(got.image[32:], want.x87.image[32:])) {
		return fmt.Errorf("the x87 state is wrong:\n got %x\nwant %x", got.image, want.x87.image)
	}
	for i, got := range m.vectors.masks {
		if !got.unknown && !want.masks[i].unknown && got != want.masks[i] {
			return fmt.Errorf("mask %d is %#x, want %#x", i, got.value, want.masks[i].value)
		}
	}
	return nil
}

func compareMemory(m *Machine, c *cpu) error {
	want := make([]byte, pageSize)
	for _, p := range m.memory.pool[:m.memory.used] {
		if c.ReadMemory(p.address, want); bytes.Equal(p.data[:pageSize], want) {
			continue
		}
		for at := range want {
			if p.data[at] != want[at] && !p.unknown[at] {
				return fmt.Errorf("the byte at data+%d is %#x, want %#x", int64(p.address-c.data)+int64(at), p.data[at], want[at])
			}
		}
	}
	return nil
}
