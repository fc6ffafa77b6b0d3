package countfile

import (
	"bytes"
	"fmt"
	"io"
	"path/filepath"

	"github.com/proflens/proflens/internal/instrumented/gcda"
	"github.com/proflens/proflens/internal/stream/atomicfile"
)

// Save writes a profile that may be a directory, whole or not at all. What [File.Write]
// made of a directory becomes one again, unless the path ends in .tar.
func Save(path string, write func(io.Writer) error) error {
	var content bytes.Buffer
	if err := write(&content); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	if !gcda.IsArchive(content.Bytes()) || filepath.Ext(path) == ".tar" {
		return atomicfile.Write(path, func(w io.Writer) error {
			_, err := content.WriteTo(w)
			return err
		})
	}
	if err := gcda.Unpack(path, content.Bytes()); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}
