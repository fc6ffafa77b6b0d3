package convert

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/proflens/proflens/compare"
	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/lbr"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/gcc"
	"github.com/proflens/proflens/profile/llvm"
	"github.com/proflens/proflens/profile/pprof"
)

// The reasons for leaving out a sample before it is counted.
const (
	filteredOut = "left out by the filters"
	otherEvent  = "of another event"
)

// recordings are the sum of the inputs.
type recordings struct {
	counts                lbr.Counts
	filtered, otherEvents int64
	diagnostics           diagnostic.List
}

func forCompiler(options *Options) (*Result, error) {
	if len(options.Filter.DSOs)+len(options.Filter.Symbols) > 0 {
		return nil, fmt.Errorf("--to %s covers all of the one --binary, "+
			"so --dsos and --symbols do not apply; 'proflens merge' can trim a profile", options.To)
	}
	all := &recordings{}
	for _, path := range options.Recordings {
		if err := all.read(path, options); err != nil {
			return nil, err
		}
	}
	if options.Binary == "" && options.To == Ranges {
		options.Binary, options.byName = all.counts.Busiest(), true
	}
	if options.Binary == "" {
		return nil, fmt.Errorf("--to %s needs --binary; %s", options.To, all.counts.Whereabouts())
	}
	madeFrom := strings.TrimSpace(string(all.counts.Source) + " branches")
	result := &Result{Binary: options.Binary, MadeFrom: madeFrom, Diagnostics: all.diagnostics}
	switch {
	case all.counts.Plain() && options.To == Go:
		result.MadeFrom = "call chains"
	case all.counts.Plain():
		result.MadeFrom = "samples"
		result.Diagnostics.Add(warn.FromPlainSamples.New())
	}
	if err := result.fill(&all.counts, options); err != nil {
		return nil, err
	}
	result.Samples.Drop(filteredOut, all.filtered)
	result.Samples.Drop(otherEvent, all.otherEvents)
	return result, nil
}

func (r *recordings) read(path string, options *Options) error {
	isRanges, err := ifRanges(&options.Reader, path, func(content io.Reader) error { return r.addRanges(content, options) })
	if isRanges || err != nil {
		return err
	}
	var counter lbr.Counter
	if options.Context {
		counter.KeepContexts()
	}
	options.Reader.Options.LeafOnly = options.To != Go && options.To != Ranges && !options.Context
	options.Reader.Options.Branches = options.Filter.Counting(&counter)
	p, err := options.Reader.Read(path)
	if err != nil {
		return err
	}
	if err := r.add(p, &counter, options); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func (r *recordings) add(p *profile.Profile, counter *lbr.Counter, options *Options) error {
	chosen, err := options.Filter.Choose(p)
	if err != nil {
		return err
	}
	event := chosen.Indexes[0]
	switch {
	case p.Feedback != nil, p.Counters != nil:
		return errors.New("it is a compiler's profile, not a recording; 'proflens merge' rewrites those")
	case p.Has(profile.CompilerInput|profile.EventColumns) && options.To == Go:
		return errors.New("it is a pprof profile, which go build -pgo reads as it is")
	case p.Events[event].Weighted || !hasAddresses(p):
		return fmt.Errorf("this %s profile has no sampled addresses; convert the perf.data that it was made from", p.Format)
	}
	all := records(p, event)
	if err := keepOnEveryEvent(p, options.Filter); err != nil {
		return err
	}
	kept := min(all, records(p, event))
	r.filtered += all - kept

	counts, err := options.Filter.Counts(counter, p)
	if errors.Is(err, lbr.ErrNoBranches) {
		counts, err = lbr.FromSamples(p, chosen.Join(p)), nil
		if counts.Samples() == 0 && len(options.Recordings) > 1 {
			r.diagnostics.Add(warn.RecordingUnused.New())
			r.otherEvents += kept
			return nil
		}
	}
	if err != nil {
		return err
	}
	r.otherEvents += max(kept-counts.Samples(), 0)
	r.diagnostics.Add(warn.Of(p.Warnings, p.Diagnostics)...)
	return r.counts.Merge(counts)
}

func hasAddresses(p *profile.Profile) bool {
	for i := range p.Locations {
		if p.Locations[i].Address != 0 {
			return true
		}
	}
	return len(p.Locations) == 0 || p.BranchEntries > 0
}

// records counts a profile's samples. In a pprof file each event has them all.
func records(p *profile.Profile, event int) (count int64) {
	for _, sample := range p.Samples {
		if !p.Has(profile.EventColumns) || sample.Event == event {
			count += sample.Count
		}
	}
	return max(count-p.SharedSamples, 0)
}

func keepOnEveryEvent(p *profile.Profile, filter compare.Filter) error {
	filter.Event = ""
	return filter.Keep(p)
}

func (r *Result) fill(counts *lbr.Counts, options *Options) error {
	var out bytes.Buffer
	defer func() { r.Profile = out.Bytes() }()
	if _, missing := os.Stat(options.Binary); options.To == Ranges && (missing != nil || options.byName) {
		return r.writeNamedRanges(&out, counts)
	}
	execution, err := counts.Execution(options.Reader.Symbolizer, options.Binary)
	if options.To == Ranges && errors.Is(err, lbr.ErrUndecodable) {
		return r.writeNamedRanges(&out, counts)
	}
	if err != nil {
		return err
	}
	r.Ledger, r.Functions = execution.Ledger, new(execution.Functions())
	density, err := r.write(&out, execution, counts.Event, options)
	r.Diagnostics.Add(execution.Diagnostics...)
	r.setDensity(density)
	return err
}

func (r *Result) write(w io.Writer, execution *lbr.Execution, event string, options *Options) (density float64, err error) {
	byLines, write := execution.LLVM, llvm.WriteText
	if options.Context {
		byLines = execution.LLVMByContext
	}
	switch options.To {
	case BOLT:
		return execution.Density(nil), execution.WriteBOLT(w, event)
	case BOLTYAML:
		return execution.Density(nil), writeBOLTYAML(w, execution, event)
	case Order:
		return execution.Density(nil), execution.WriteOrder(w)
	case Mold:
		return execution.Density(nil), execution.WriteMoldRenames(w)
	case Propeller:
		var order bytes.Buffer
		err := errors.Join(execution.WritePropeller(w), execution.WriteOrder(&order))
		r.Order = order.Bytes()
		return execution.Density(nil), err
	case Ranges:
		return execution.Density(nil), r.writeRanges(w, execution.Ranges())
	case Go:
		calls, _, err := execution.Go()
		if err != nil {
			return 0, err
		}
		return lbr.CallDensity(calls), pprof.Write(w, calls)
	case LLVMBinary:
		write = llvm.WriteBinary
	case GCC:
		byLines = func() (f *profile.Feedback, warnings []string, err error) {
			f, r.GCOVVersion, warnings, err = execution.GCCFor(options.GCOVVersion)
			return f, warnings, err
		}
		write = func(w io.Writer, f *profile.Feedback) error { return gcc.Write(w, f, r.GCOVVersion) }
	}
	feedback, _, err := byLines()
	if err != nil {
		return 0, err
	}
	r.Functions = new(len(feedback.Functions))
	if feedback.ContextSensitive {
		names := map[string]bool{}
		for _, function := range feedback.Functions {
			names[function.Name] = true
		}
		r.Contexts, r.Functions = r.Functions, new(len(names))
	}
	return execution.Density(feedback), write(w, feedback)
}
