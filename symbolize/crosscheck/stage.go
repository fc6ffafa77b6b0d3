package crosscheck

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/proflens/proflens/internal/stream/inflate"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/load"
)

// A staged recording has been read, and is where perf can read it too.
type staged struct {
	profile *profile.Profile
	// path is absolute, so that no tool takes it for an option.
	path      string
	temporary bool
}

const stdinPath = "-"

func (s *staged) close() {
	if s.temporary {
		os.Remove(s.path)
	}
}

func stage(path string, stdin io.Reader, options profile.ReadOptions) (s *staged, err error) {
	s = &staged{}
	switch {
	case path == stdinPath && stdin == nil:
		err = errors.New("standard input can be read only once; name a file for the recording or for --report")
	case path == stdinPath:
		path = "standard input"
		err = s.copy(stdin, path, options)
	default:
		err = s.open(path, options)
	}
	if err == nil && !s.profile.Has(profile.KernelRecords) {
		err = fmt.Errorf("%s: its format is %s; crosscheck needs the perf.data recording, and takes a listing of it with --report",
			path, s.profile.Format)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *staged) open(path string, options profile.ReadOptions) (err error) {
	if file, err := os.Open(path); err == nil {
		defer file.Close()
		if info, err := file.Stat(); err == nil && !info.IsDir() {
			content := bufio.NewReader(file)
			if !info.Mode().IsRegular() {
				return s.copy(content, path, options)
			}
			if codecOf(content) != "" {
				if err = s.copy(content, path, options); err == nil && s.profile.RecordedBy.IsZero() {
					s.profile.RecordedBy = info.ModTime()
				}
				return err
			}
		}
	}
	s.profile, err = load.File(path, options)
	if err == nil {
		s.path, err = filepath.Abs(path)
	}
	return err
}

func codecOf(r *bufio.Reader) inflate.Codec {
	head, _ := r.Peek(16)
	return inflate.Detect(head)
}

// copy keeps a pipe or a compressed file in the plain form that perf needs.
func (s *staged) copy(r io.Reader, name string, options profile.ReadOptions) error {
	content := bufio.NewReader(r)
	r = content
	if codecOf(content) != "" {
		var err error
		r, err = inflate.NewReader(codecOf(content), content)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	file, err := os.CreateTemp("", "proflens-*.data")
	if err != nil {
		return err
	}
	defer file.Close()
	s.temporary = true
	s.path, err = filepath.Abs(file.Name())
	if err != nil {
		return err
	}
	size, err := io.Copy(file, r)
	if err != nil {
		return fmt.Errorf("%s: copying it for perf: %w", name, err)
	}
	// Not the file itself, whose time of writing says nothing about the recording.
	s.profile, err = load.Read(io.NewSectionReader(file, 0, size), name, options)
	return err
}
