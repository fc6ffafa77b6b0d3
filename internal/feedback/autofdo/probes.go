package autofdo

import (
	"errors"
	"sort"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/binary/pseudoprobe"
	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/feedback"
	"github.com/proflens/proflens/internal/feedback/execution"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile"
)

// A probePositions lays an execution's counts over pseudo-probes. It needs no debug information.
type probePositions struct {
	*execution.Execution
	root        site
	probes      *execution.Probes
	descriptors map[uint64]pseudoprobe.Descriptor
}

func newProbePositions(e *execution.Execution, root site) (positions, error) {
	descriptors, err := e.Binary.ProbeDescriptors()
	if err != nil {
		return nil, err
	}
	probes, err := e.Binary.Probes()
	return &probePositions{e, root, probes, descriptors}, err
}

// addBody adds up the copies of a probe, where those of a line yield their greatest count.
func (b *probePositions) addBody(at site, f *execution.Function, runs []uint64) {
	var last *pseudoprobe.Body
	var path []*feedback.Node
	for _, probe := range b.probes.Of(f) {
		count := runs[probe.At]
		if count == 0 && b.Plain {
			continue
		}
		if probe.Body != last {
			last, path = probe.Body, b.descend(path[:0], at, probe.Body)
		}
		if len(path) == 0 {
			continue
		}
		for _, n := range path {
			n.Total += count
		}
		path[len(path)-1].At(lineOf(probe)).Count += count
		if probe.Index == pseudoprobe.Entry && !probe.Call && len(path) == 1 {
			path[0].Head += count
		}
	}
}

func lineOf(probe execution.Probe) profile.Line {
	return profile.Line{Offset: probe.Index, Discriminator: probe.Discriminator}
}

// descend appends the nodes of a body and its callers, outermost first, or none if one of them has no name.
func (b *probePositions) descend(path []*feedback.Node, at site, body *pseudoprobe.Body) []*feedback.Node {
	descriptor, known := b.descriptors[body.GUID]
	if !known {
		return nil
	}
	if body.Caller != nil && body.Site == 0 {
		// Calls that were merged lose their probe, so the compiler could never find this copy.
		at = b.root
	} else if body.Caller != nil {
		if path = b.descend(path, at, body.Caller); len(path) == 0 {
			return nil
		}
		at = site{path[len(path)-1], profile.Line{Offset: body.Site}}
	}
	n := at.Callee(at.line, descriptor.Name)
	n.Checksum = descriptor.Checksum
	return append(path, n)
}

// enter counts nothing, since the entry's probe does.
func (b *probePositions) enter(_ site, c execution.Call) (name string) {
	if c.Callee.IsStub() {
		return ""
	}
	if probes := b.probes.Of(c.Callee); len(probes) > 0 {
		return b.descriptors[probes[0].Root().GUID].Name
	}
	return symname.InLLVMProfile(c.Callee.Name)
}

func (b *probePositions) callSite(at site, call execution.Instruction) (site, bool) {
	probes := b.probes.Of(call.Function)
	for _, probe := range probes[sort.Search(len(probes), func(i int) bool { return probes[i].At >= call.Index }):] {
		if probe.At != call.Index {
			break
		}
		if !probe.Call {
			continue
		}
		if path := b.descend(nil, at, probe.Body); len(path) > 0 {
			return site{path[len(path)-1], lineOf(probe)}, true
		}
	}
	return site{}, false
}

func (b *probePositions) finish(f *profile.Feedback) (diagnostics diagnostic.List, err error) {
	if b.Share(func(f *execution.Function) bool { return len(b.probes.Of(f)) > 0 }) == 0 {
		return nil, errors.New("only code without pseudo-probes of its own was sampled; " +
			"build all of it with -fpseudo-probe-for-profiling and -funique-internal-linkage-names")
	}
	if share := b.Share(func(f *execution.Function) bool { return len(b.probes.Of(f)) == 0 && !b.probes.Ambiguous[f] }); share >= 0.01 {
		diagnostics.Add(warn.RanWithoutProbes.New(words.Percent(share)))
	}
	if share := b.Share(func(f *execution.Function) bool { return b.probes.Ambiguous[f] }); share >= 0.01 {
		diagnostics.Add(warn.RanInNamesakes.New(words.Percent(share)))
	}
	f.Probes = true
	for _, function := range f.Functions {
		llvmDialect{}.complete(function, 0)
	}
	return diagnostics, nil
}
