package load

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/perfdata"
)

// directory reads the file "data" of a recording, with the data.0, data.1 and so on that lie beside it.
func directory(path string, options profile.ReadOptions) (*profile.Profile, error) {
	var parts []*io.SectionReader
	for {
		name := fmt.Sprint(path, ".", len(parts))
		part, err := os.Open(name)
		if errors.Is(err, fs.ErrNotExist) {
			break
		} else if err != nil {
			return nil, named(name, err)
		}
		defer part.Close()
		info, err := part.Stat()
		if err != nil {
			return nil, named(name, err)
		}
		parts = append(parts, io.NewSectionReader(part, 0, info.Size()))
	}
	if len(parts) == 0 {
		return File(path, options)
	}
	data, err := os.Open(path)
	if err != nil {
		return nil, named(path, err)
	}
	defer data.Close()
	return dated(data, path, options, func(options profile.ReadOptions) (*profile.Profile, error) {
		return perfdata.ReadThreads(data, parts, options)
	})
}
