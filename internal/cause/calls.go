package cause

import (
	"slices"

	"github.com/proflens/proflens/internal/cause/code"
	"github.com/proflens/proflens/profile"
)

// leastMoved is how much of an inlined copy's share must turn up in the function's
// own code, before an indirect call is believed to reach it.
const leastMoved = 0.25

// compareInlined follows each inlined copy to what the other side made of that call.
func (c *contrast) compareInlined(v view) {
	for _, inlined := range v.own.Inlined {
		line := code.Line(inlined.Call)
		twin := v.other.Copy(line, inlined.Name)
		c.compareFrom(v.side, inlined, twin)
		if inlined.Call.Line == 0 || twin != nil && twin.Share > 0 {
			continue
		}
		calls := direct(sampled(v.other.Calls[line]), inlined.Name)
		// Where a line both inlines and calls a function, only a difference in that counts.
		if len(calls) > 0 && len(direct(v.own.Calls[line], inlined.Name)) > 0 && (twin != nil || inlined.Share == 0) {
			continue
		}
		throughPointer := len(calls) == 0 && twin == nil && c.movedOutOfLine(v.side, inlined) &&
			len(direct(v.other.Calls[line], inlined.Name)) == 0
		if throughPointer {
			calls = sampled(indirect(v.other.Calls[line], inlined.Call))
		}
		f := finding{owner: v.own, at: inlined.Call, callee: inlined.Name, code: [2][]*code.Instruction{inlined.Code, blocks(calls)}}
		if len(calls) == 0 || !c.hot(v.side, inlined.Share) && !c.hot(1-v.side, code.Share(f.code[1])) {
			continue
		}
		// Promotion keeps the indirect call for other targets. Without it, the callee was known.
		if throughPointer && len(indirect(v.own.Calls[line], inlined.Call)) > 0 {
			f.kind = v.kind(NotPromoted, Promoted)
			c.findings = append(c.findings, f)
		}
		f.kind, f.inlined, f.side = v.kind(NotInlined, Inlined), inlined, v.side
		c.findings = append(c.findings, f)
		c.compareFrom(v.side, inlined, c.programs[1-v.side].Roots[inlined.Name])
	}
}

func (c *contrast) movedOutOfLine(side int, inlined *code.Instance) bool {
	moved := c.programs[1-side].OutOfLine[inlined.Name] - c.programs[side].OutOfLine[inlined.Name]
	return c.hot(1-side, moved) && moved >= leastMoved*inlined.Share
}

// comparePromoted finds the indirect calls that one side made direct, and did not inline.
func (c *contrast) comparePromoted(v view) {
	for _, line := range lines(v.own.Calls) {
		for _, call := range sampled(v.own.Calls[line]) {
			if line == code.NoLine || len(indirect(v.own.Calls[line], &call.Frames[0])) == 0 {
				continue
			}
			callee, known := call.Callee()
			others := sampled(indirect(v.other.Calls[line], &call.Frames[0]))
			if !known || len(others) == 0 || v.other.Copy(line, callee) != nil || len(direct(v.other.Calls[line], callee)) > 0 {
				continue
			}
			f := finding{kind: v.kind(NotPromoted, Promoted), owner: v.own, at: &call.Frames[0], callee: callee,
				code: [2][]*code.Instruction{call.Block(), blocks(others)}}
			hot := c.hot(v.side, code.Share(f.code[0])) || c.hot(1-v.side, code.Share(f.code[1]))
			if hot && c.programs[1-v.side].OutOfLine[callee] > 0 {
				c.findings = append(c.findings, f)
			}
		}
	}
}

func those[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// sampled keeps the instructions that are known to have run.
func sampled(instructions []*code.Instruction) []*code.Instruction {
	return those(instructions, func(in *code.Instruction) bool { return code.Share(in.Block()) > 0 })
}

func direct(calls []*code.Instruction, callee code.Name) []*code.Instruction {
	return those(calls, func(in *code.Instruction) bool {
		name, known := in.Callee()
		return known && name.Identity == callee.Identity
	})
}

// indirect keeps those in a position's column, where both have one.
func indirect(calls []*code.Instruction, at *profile.Frame) []*code.Instruction {
	return those(calls, func(in *code.Instruction) bool {
		return in.IsIndirect() && (in.Frames[0].Column == at.Column || in.Frames[0].Column == 0 || at.Column == 0)
	})
}

func blocks(instructions []*code.Instruction) (all []*code.Instruction) {
	for _, in := range instructions {
		if !slices.Contains(all, in) {
			all = append(all, in.Block()...)
		}
	}
	return all
}
