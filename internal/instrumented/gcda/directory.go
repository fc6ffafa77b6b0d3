package gcda

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/proflens/proflens/internal/feedback"
	"github.com/proflens/proflens/internal/instrumented"
)

const dataSuffix, notesSuffix = ".gcda", ".gcno"

// Files lists the .gcda files at any depth under a directory, relative to it.
func Files(dir string) (files []string, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && path.Ext(name) == dataSuffix {
			files = append(files, name)
		}
		return err
	})
	return files, err
}

// ReadDirectory reads some [Files] of a directory.
func ReadDirectory(dir string, files []string) (*instrumented.Profile, error) {
	r := newReader()
	for _, name := range files {
		data, err := readFile(filepath.Join(dir, name))
		if err == nil {
			err = r.add(name, data)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return &r.Profile, nil
}

func readFile(name string) ([]byte, error) {
	if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return feedback.ReadAll(file)
}

// Detect reports whether head is the start of a .gcda file, or of an archive that has one there.
func Detect(head []byte) bool {
	has, bigEndian := hasMagic(head, dataMagic)
	if !has {
		return IsArchive(head)
	}
	// An AutoFDO profile has the same magic number, and then a small version, or "407*" without a stamp.
	c := instrumented.NewCursor(head).From(4)
	c.BigEndian = bigEndian
	major, _ := release(uint32(c.Number(4)))
	return major >= oldestRelease || major > 0 && c.Number(4) != 0
}

// IsArchive reports whether head starts what [Write] makes of a directory.
func IsArchive(head []byte) bool {
	for archive := tar.NewReader(bytes.NewReader(head)); ; {
		header, err := archive.Next()
		if err != nil {
			return false
		}
		if extension := path.Ext(header.Name); extension == dataSuffix || extension == notesSuffix {
			return true
		}
	}
}

// eachMember visits the regular files of an archive.
func eachMember(data []byte, visit func(name string, content []byte) error) error {
	for archive := tar.NewReader(bytes.NewReader(data)); ; {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("the archive is cut short or corrupt: %w", err)
		case header.Typeflag != tar.TypeReg:
			continue
		case !filepath.IsLocal(header.Name) || header.Size > int64(len(data)):
			return fmt.Errorf("the archive's member %q is sparse, or lies outside its directory", header.Name)
		}
		content, err := io.ReadAll(archive)
		if err == nil {
			err = visit(path.Clean(header.Name), content)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", header.Name, err)
		}
	}
}

// Read reads one file, or an archive of a directory.
func Read(stream io.Reader) (*instrumented.Profile, error) {
	data, err := feedback.ReadAll(stream)
	if err != nil {
		return nil, err
	}
	r, names := newReader(), instrumented.Namings{}
	if has, _ := hasMagic(data, dataMagic); has {
		return &r.Profile, r.add("", data)
	}
	err = eachMember(data, func(name string, content []byte) error {
		switch _, seen := r.Objects[name]; {
		case seen:
			return errors.New("the archive holds it twice")
		case path.Ext(name) == dataSuffix:
			return r.add(name, content)
		case path.Ext(name) == notesSuffix:
			readNotes(content, names)
		}
		return nil
	})
	if err == nil && len(r.Objects) == 0 {
		err = errors.New("the archive holds no .gcda file")
	}
	names.Apply(&r.Profile)
	return &r.Profile, err
}

// Write writes a lone file as it is, and a directory as an archive.
func Write(w io.Writer, p *instrumented.Profile) error {
	if !p.IsDirectory() {
		_, err := w.Write(encode(p.Objects[""], p.Functions))
		return err
	}
	functions := map[string][]*instrumented.Function{}
	for _, f := range p.Functions {
		functions[f.Object] = append(functions[f.Object], f)
	}
	archive := tar.NewWriter(w)
	for _, name := range slices.Sorted(maps.Keys(p.Objects)) {
		content := encode(p.Objects[name], functions[name])
		if err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(content))}); err != nil {
			return err
		}
		if _, err := archive.Write(content); err != nil {
			return err
		}
	}
	return archive.Close()
}
