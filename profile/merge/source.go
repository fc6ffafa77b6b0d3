package merge

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"

	pprof "github.com/google/pprof/profile"

	"github.com/proflens/proflens/diagnostic"
	"github.com/proflens/proflens/internal/instrumented"
	"github.com/proflens/proflens/internal/instrumented/countfile"
	"github.com/proflens/proflens/internal/stream/inflate"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/bolt"
	"github.com/proflens/proflens/profile/gcc"
	"github.com/proflens/proflens/profile/internal/pproffile"
	"github.com/proflens/proflens/profile/llvm"
)

// A source is an input that has been read.
type source struct {
	format      Format
	feedback    *profile.Feedback
	gcovVersion int
	diagnostics diagnostic.List
	pprof       *pprof.Profile
	bolt        *bolt.Lines
	counters    *instrumented.Profile
}

func describe(format Format) string {
	switch format {
	case Pprof:
		return "a pprof profile"
	case BOLT:
		return "a BOLT profile"
	case GCC:
		return "a GCC profile"
	case Profdata, Proftext:
		return "an instrumented LLVM profile"
	case GCDA:
		return "an instrumented GCC profile"
	default:
		return "an LLVM profile"
	}
}

// holdsLines reports whether a format is one of the compilers' sample profiles, which convert into each other.
func holdsLines(format Format) bool { return format == GCC || describe(format) == describe(LLVMText) }

func read(input Input) (*source, error) {
	var r io.Reader = bytes.NewReader(input.Data)
	parse := parse
	if info, err := os.Stat(input.Path); input.Data == nil && err == nil && info.IsDir() {
		parse = func(io.Reader) (*source, error) { return counterSource(countfile.ReadDirectory(input.Path)) }
	} else if input.Data == nil {
		file, err := os.Open(input.Path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		r = file
	}
	s, err := parse(r)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", input.Path, err)
	}
	return s, nil
}

func counterSource(f countfile.File, err error) (*source, error) {
	if err != nil {
		return nil, err
	}
	return &source{format: counterFormat(f.Profile), counters: f.Profile, diagnostics: f.Diagnostics}, nil
}

// readNamed is read for a splice, which goes by the functions' names.
func readNamed(input Input) (*source, error) {
	s, err := read(input)
	if err == nil && s.counters != nil {
		err = countfile.File{Profile: s.counters}.Name(input.Path, input.Binaries)
	}
	return s, err
}

func parse(r io.Reader) (*source, error) {
	head, content, err := inflate.Unpack(r)
	if err != nil {
		return nil, err
	}
	s := &source{}
	switch {
	case len(head) == 0:
		err = errors.New("the file is empty")
	case countfile.Detect(head):
		return counterSource(countfile.Read(content, head))
	case gcc.Detect(head):
		s.format = GCC
		s.feedback, s.gcovVersion, err = gcc.ReadFeedback(content)
	case pproffile.Detect(head):
		s.format = Pprof
		s.pprof, err = pproffile.Parse(content)
	case llvm.Detect(head):
		var form string
		s.format = LLVMBinary
		s.feedback, form, s.diagnostics, err = llvm.ReadWithDiagnostics(content)
		if form == llvm.FormatText {
			s.format = LLVMText
		}
	case bolt.Detect(head):
		s.format = BOLT
		s.bolt, err = bolt.ReadLines(content)
	default:
		err = errors.New("offset 0: not an LLVM, GCC, BOLT or pprof profile; proflens convert makes one from a recording")
	}
	return s, err
}

// sameKind says why two profiles cannot go into one, if so.
func sameKind(path string, format Format, firstPath string, first Format) error {
	if describe(format) == describe(first) {
		return nil
	}
	return fmt.Errorf("%s is %s, and %s is %s; merge profiles of one kind", path, describe(format), firstPath, describe(first))
}

// gccVersion is the version in which to write a profile like this one.
func (s *source) gccVersion(chosen int) int {
	if chosen == 0 && s.gcovVersion > 3 { // older files carry a release's name, and version 1's layout
		return 1
	}
	return cmp.Or(chosen, s.gcovVersion, gcc.DefaultVersion)
}

// each passes the inputs to use in order, and reads a few ahead on other cores.
func (m *merger) each(use func(i int, s *source) error) error {
	type outcome struct {
		source *source
		err    error
	}
	var pending []chan outcome
	ahead := min(runtime.GOMAXPROCS(0), 4)
	for i, next := 0, 0; i < len(m.inputs); i++ {
		for ; next < min(i+ahead, len(m.inputs)); next++ {
			done := make(chan outcome, 1)
			pending = append(pending, done)
			if m.first != nil {
				done <- outcome{source: m.first}
				m.first = nil
				continue
			}
			go func(input Input) {
				s, err := read(input)
				done <- outcome{s, err}
			}(m.inputs[next])
		}
		got := <-pending[0]
		pending = pending[1:]
		if got.err != nil {
			return got.err
		}
		if err := sameKind(m.inputs[i].Path, got.source.format, m.inputs[0].Path, m.kind); err != nil {
			return err
		}
		if err := use(i, got.source); err != nil {
			return fmt.Errorf("%s: %w", m.inputs[i].Path, err)
		}
		if m.Progress != nil {
			m.Progress(int64(i+1), int64(len(m.inputs)))
		}
	}
	return nil
}
