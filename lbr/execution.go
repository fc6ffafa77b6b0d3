package lbr

import (
	"io"
	"strings"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/binary/module"
	"github.com/proflens/proflens/internal/feedback/autofdo"
	"github.com/proflens/proflens/internal/feedback/execution"
	"github.com/proflens/proflens/internal/feedback/fdata"
	"github.com/proflens/proflens/internal/feedback/gopgo"
	"github.com/proflens/proflens/internal/feedback/layout"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/symbolize"
)

// The causes of refusals.
var (
	// ErrUndecodable is the cause when a binary's instructions cannot be found.
	ErrUndecodable = execution.ErrUndecodable
	// ErrPseudoProbes is the cause of a refusal to make a line-based profile.
	ErrPseudoProbes = autofdo.ErrPseudoProbes
	// ErrNoHashes is the cause when a binary does not hold BOLT's hashes of its blocks.
	ErrNoHashes = fdata.ErrNoHashes
)

// An Execution says how often each instruction of one binary ran. Its methods
// return an error if the binary is cut short under them.
type Execution struct {
	// Ledger accounts for all that was recorded.
	Ledger Ledger
	// Warnings are about how the recordings fit the binary.
	Warnings []string
	// Diagnostics are the Warnings with their codes, and then those of each profile that was returned.
	Diagnostics diagnostic.List

	ran    *execution.Execution
	counts *Counts
	// own is the symbolizer that the deprecated [Counts.In] made.
	own *symbolize.Symbolizer
}

// Execution lays the counts over the binary at path, which may be stripped or be the
// debug file alone if the other half can be found. It fails if the recordings
// are of another build, or if nothing ran in it. The result is valid until the
// symbolizer is closed.
func (c *Counts) Execution(symbolizer *symbolize.Symbolizer, path string) (*Execution, error) {
	if err := c.counts.CheckComplete(); err != nil {
		return nil, err
	}
	if given := (*module.Finder)(symbolizer).Options().Binaries; len(given) == 0 || given[0] != path {
		symbolizer = symbolizer.With(symbolize.Options{Binaries: []string{path}})
	}
	e, err := execution.New(&c.counts, (*module.Finder)(symbolizer), path)
	if err != nil {
		return nil, err
	}
	return &Execution{Ledger: e.Accounts, Warnings: e.Diagnostics.Messages(), Diagnostics: e.Diagnostics, ran: e, counts: c}, nil
}

// Functions is the number of functions that ran.
func (e *Execution) Functions() int { return len(e.ran.Functions) }

// Path is the file that holds the binary's code.
func (e *Execution) Path() string { return e.ran.Binary.Path }

// LLVM returns the profile that clang and rustc read, and warnings about it. It
// counts pseudo-probes if the binary has them, and otherwise source lines.
func (e *Execution) LLVM() (*profile.Feedback, []string, error) { return guarded(e, autofdo.LLVM) }

// LLVMByContext is LLVM with a function's counts kept apart by its callers, where they are
// many enough. It needs call chains, and a [Counter] that was told to [Counter.KeepContexts].
func (e *Execution) LLVMByContext() (*profile.Feedback, []string, error) {
	return guarded(e, autofdo.LLVMByContext)
}

// GCC is [Execution.GCCFor] the compiler that built the binary.
func (e *Execution) GCC() (*profile.Feedback, []string, error) {
	f, _, warnings, err := e.GCCFor(0)
	return f, warnings, err
}

// GCCFor returns the profile that gcc -fauto-profile reads in a version of its format, that version,
// and warnings. Given 0, it takes the version of the GCC that built the binary.
func (e *Execution) GCCFor(version int) (*profile.Feedback, int, []string, error) {
	f, warnings, err := guarded(e, func(ran *execution.Execution) (*profile.Feedback, diagnostic.List, error) {
		if version == 0 {
			version = autofdo.GCOVVersion(ran)
		}
		return autofdo.GCC(ran, version)
	})
	return f, version, warnings, err
}

// Go returns the profile that go build -pgo reads once it is written as pprof,
// and warnings about it. It has one sample of two frames for each call in the
// source. Branch stacks weigh a call by how often it was made; call chains, as
// in Go's own profiles, by the time spent in the callee.
func (e *Execution) Go() (*profile.Profile, []string, error) { return guarded(e, gopgo.Build) }

// WriteBOLT writes the profile that llvm-bolt reads with -data. event names
// what plain samples are of. If BOLT wrote the binary, the profile is for the one that it was given.
func (e *Execution) WriteBOLT(w io.Writer, event string) error {
	return elffile.Guard(func() error { return fdata.Write(w, e.ran, event) })
}

// WriteBOLTYAML writes BOLT's profile by blocks, with the hashes by which it matches them in a
// later build. It takes those from the binary, or fails with [ErrNoHashes].
func (e *Execution) WriteBOLTYAML(w io.Writer) error {
	return elffile.Guard(func() error {
		diagnostics, err := fdata.WriteYAML(w, e.ran)
		e.Diagnostics.Add(diagnostics...)
		return err
	})
}

// WritePropeller writes the order of basic blocks that clang reads with -fbasic-block-sections=list=.
func (e *Execution) WritePropeller(w io.Writer) error {
	return elffile.Guard(func() error {
		file, diagnostics, err := layout.Clusters(e.ran)
		e.Diagnostics.Add(diagnostics...)
		if err == nil {
			_, err = w.Write(file)
		}
		return err
	})
}

// WriteOrder writes the order of functions that a linker reads with --symbol-ordering-file.
func (e *Execution) WriteOrder(w io.Writer) error {
	return elffile.Guard(func() error {
		_, err := io.WriteString(w, strings.Join(layout.FunctionOrder(e.ran), "\n")+"\n")
		return err
	})
}

// WriteMoldRenames writes that order for mold, as options that objcopy applies to the objects.
func (e *Execution) WriteMoldRenames(w io.Writer) error {
	return elffile.Guard(func() error {
		_, err := io.WriteString(w, layout.MoldRenames(e.ran))
		return err
	})
}

func guarded[P any](e *Execution, build func(*execution.Execution) (*P, diagnostic.List, error)) (p *P, warnings []string, err error) {
	var diagnostics diagnostic.List
	err = elffile.Guard(func() error {
		p, diagnostics, err = build(e.ran)
		return err
	})
	e.Diagnostics.Add(diagnostics...)
	return p, diagnostics.Messages(), err
}
