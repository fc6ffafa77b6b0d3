// Package crosscheck compares other tools' answers for a recording with those
// of package symbolize, and explains each difference by reproducing it.
//
// It runs whichever of perf, llvm-symbolizer, addr2line, nm and pprof are on
// PATH. Start with [Run].
package crosscheck

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/binary/module"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/symbolize"
)

// Options say what to check. The zero value checks every sample against the
// installed perf.
type Options struct {
	// Symbolizer finds the binaries. It may be nil.
	Symbolizer *symbolize.Symbolizer
	// Paths are places to look in before the symbolizer's own. Of them all, perf
	// is given the first of SymFS and of BuildIDDirs, and a vmlinux among Binaries.
	Paths symbolize.Options
	// Report is a saved listing of perf report, to check instead of the installed perf.
	Report string
	// Stdin is read if the recording or Report is "-".
	Stdin io.Reader
	// Time is as in profile.ReadOptions.
	Time string
	// Select, if set, removes from the symbolized recording the samples that
	// are not to be checked.
	Select func(*profile.Profile) error
	// NoDemangle leaves C++ and Rust names as the linker has them.
	NoDemangle bool
}

// A checker is the state of one Run.
type checker struct {
	options   Options
	profile   *profile.Profile
	finder    *module.Finder
	recording *module.Recording

	// sites are the sampled places, hottest first.
	sites []*site
	// filtered is set if the options leave out some samples.
	filtered  bool
	rawTables map[*module.Module]*rawTable
	spellings map[string]string
	others    map[*profile.Mapping][]otherFile
	byPID     map[int][]*profile.Mapping

	// heard is set once perf's names, or a listing's, have been compared.
	heard bool
	// spotChecked counts the samples at the addresses that the other witnesses were asked about.
	spotChecked int64
	disputes    []dispute
	result      Result
}

// Run checks the perf.data file at path. A tool that is missing or fails is no
// error: the result's Checks say so.
func Run(ctx context.Context, path string, options Options) (*Result, error) {
	var listing *profile.Profile
	if options.Report != "" {
		var err error
		listing, err = readListing(options.Report, options.Stdin)
		if err != nil {
			return nil, err
		}
		if options.Report == stdinPath {
			options.Stdin = nil
		}
	}
	sources := branchSources{}
	staged, err := stage(path, options.Stdin, profile.ReadOptions{Time: options.Time, LeafOnly: true, Branches: sources.add})
	if err != nil {
		return nil, err
	}
	defer staged.close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	finder, release := module.Borrow((*module.Finder)(options.Symbolizer), module.Options(options.Paths))
	defer release()
	q := &checker{
		options: options, profile: staged.profile, finder: finder,
		rawTables: map[*module.Module]*rawTable{}, spellings: map[string]string{}, others: map[*profile.Mapping][]otherFile{},
	}
	var perf *perfRun
	if listing == nil {
		perf = q.startPerf(ctx, staged.path)
	}
	if err := elffile.Guard(q.resolve); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	err = elffile.Guard(func() error {
		q.checkOurselves(sources)
		if listing != nil {
			q.hearSavedListing(listing)
		} else {
			q.hearPerf(perf)
		}
		q.hearWitnesses(ctx, perf)
		q.conclude()
		return nil
	})
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	return &q.result, nil
}
