package merge

import (
	"encoding/binary"
	"slices"

	"github.com/proflens/proflens/internal/feedback"
	"github.com/proflens/proflens/profile"
)

func (b *blend) cleanUp() error {
	if b.FoldedCopies > 0 {
		b.result.FoldedFunctions = new(b.folded)
	}
	if b.Keep > 0 {
		if err := b.keepHottest(); err != nil {
			return err
		}
	}
	if b.StripTargets {
		b.result.StrippedTargets = new(stripTargets(&b.merged))
	}
	return nil
}

// keepHottest reads the inputs again to see what survives of each, because
// remembering that would take memory for each function of each input.
func (b *blend) keepHottest() error {
	dropped := max(len(b.merged.Functions)-b.Keep, 0)
	b.result.ColdFunctions = &dropped
	if dropped == 0 {
		return nil
	}
	b.merged.Functions = feedback.Hottest(b.merged.Functions)[:b.Keep]
	checksums := map[feedback.Key]uint64{}
	for _, function := range b.merged.Functions {
		checksums[feedback.KeyOf(function)] = function.Checksum
	}
	return b.each(func(i int, s *source) error {
		b.prepare(s.feedback)
		if b.merged.HashedNames {
			feedback.HashNames(s.feedback)
		}
		b.tallies[i].kept = 0
		for _, function := range s.feedback.Functions {
			if checksum, kept := checksums[feedback.KeyOf(function)]; kept && checksum == function.Checksum {
				b.tallies[i].kept += float64(function.Total)
			}
		}
		return nil
	})
}

func stripTargets(f *profile.Feedback) (stripped int) {
	feedback.WalkAll(f, func(function *profile.Function) {
		for i := range function.Body {
			stripped += len(function.Body[i].Targets)
			function.Body[i].Targets = nil
		}
	})
	return stripped
}

// dropFolded removes every function whose body is shared by at least copies
// names. When a linker folds identical functions, each sample of the one body
// is counted for all of them, and nothing says whose it was.
func dropFolded(f *profile.Feedback, copies int) (dropped int) {
	if copies <= 0 {
		return 0
	}
	names := map[string]map[string]bool{}
	sharing := map[*profile.Function]map[string]bool{}
	var body []byte
	for _, function := range f.Functions {
		body = appendBody(body[:0], function)
		if names[string(body)] == nil {
			names[string(body)] = map[string]bool{}
		}
		sharing[function] = names[string(body)]
		sharing[function][function.Name] = true
	}
	f.Functions = slices.DeleteFunc(f.Functions, func(function *profile.Function) bool { return len(sharing[function]) >= copies })
	return len(sharing) - len(f.Functions)
}

// appendBody leaves out the names of inlined callees, which differ between
// the instances of a template.
func appendBody(body []byte, function *profile.Function) []byte {
	numbers := func(values ...uint64) {
		for _, value := range values {
			body = binary.AppendUvarint(body, value)
		}
	}
	numbers(uint64(len(function.Body)), uint64(len(function.Inlined)))
	for _, line := range function.Body {
		numbers(uint64(line.Offset), uint64(line.Discriminator), line.Count, uint64(len(line.Targets)))
		for _, target := range line.Targets {
			numbers(target.Count, uint64(len(target.Name)))
			body = append(body, target.Name...)
		}
	}
	for _, call := range function.Inlined {
		numbers(uint64(call.Offset), uint64(call.Discriminator), call.Callee.Total)
		body = appendBody(body, call.Callee)
	}
	return body
}
