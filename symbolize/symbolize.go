// Package symbolize turns addresses into functions and source lines, and says
// how each is known. Where no name can be trusted, it gives none.
//
// Start with [New]. [Symbolizer.Resolve] names the locations of a profile, and
// [Symbolizer.Open] answers for one binary. [Identity] matches functions across
// builds.
package symbolize

import (
	"github.com/proflens/proflens/internal/binary/module"
	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/profile"
)

// Options say where to look for binaries and their debug information, besides
// the recorded paths, the system's debug folder and the servers that
// DEBUGINFOD_URLS names. Whatever is found is checked against the recording.
type Options struct {
	// Binaries are executables, libraries, kernels or their debug files.
	Binaries []string
	// DebugDirs are searched, with their subfolders, by build ID and by inode.
	// They may also hold .dwo, .dwp and perf-PID.map files.
	DebugDirs []string
	// SymFS are roots under which the recorded paths are tried first.
	SymFS []string
	// BuildIDDirs are caches in perf's layout. The default is ~/.debug.
	BuildIDDirs []string
}

// A Symbolizer opens each file once, however many profiles it resolves. It is
// safe for concurrent use.
type Symbolizer module.Finder

// New returns a Symbolizer. It opens nothing yet.
func New(options Options) *Symbolizer {
	return (*Symbolizer)(module.NewFinder(module.Options(options)))
}

func (s *Symbolizer) finder() *module.Finder { return (*module.Finder)(s) }

// With returns a Symbolizer that looks in more places first, as for one side of
// a comparison. The two share their open files, and closing either closes both.
func (s *Symbolizer) With(first Options) *Symbolizer {
	return (*Symbolizer)(s.finder().With(module.Options(first)))
}

// Prepare starts to read the symbols of a mapping's file in the background, so
// that Resolve has less to do. It changes no result. Use it as
// profile.ReadOptions.Sampled.
func (s *Symbolizer) Prepare(m *profile.Mapping) {
	if !m.Kernel && !m.Anonymous() {
		s.finder().Prepare(m.Path)
	}
}

// Close releases the files. Symbols and frames stay valid, but a [Binary] does not.
func (s *Symbolizer) Close() error { return s.finder().Close() }

// Demangle returns a C++ or Rust name as it is written in the source. A suffix
// such as ".cold" and a version stay at its end. Other names are unchanged.
func Demangle(name string) string { return symname.Demangle(name) }

// Identity returns the name that a function has in every build. It drops the
// suffixes with which compilers mark parts, clones and local names (".cold",
// ".isra.0", ".llvm.123"), symbol versions, and Rust's hashes. A mangled name
// stays mangled, and a demangled one is understood too.
//
// Static functions may share an identity; see profile.Symbol.Namesake.
func Identity(name string) string { return symname.Identity(name) }
