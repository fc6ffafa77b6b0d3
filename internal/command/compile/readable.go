package compile

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/proflens/proflens/internal/instrumented/countfile"
	"github.com/proflens/proflens/internal/instrumented/gcda"
)

const llvmSuffix, gccSuffix = ".profdata", ".gcda"

// converting keeps one build from replacing what another has begun to read.
var converting sync.Mutex

// Readable returns the path of a profile in the form that its compiler reads. That is the path itself, but for
// LLVM's raw and text counters, which are indexed into dir, and an archive of .gcda files, which is unpacked there.
func Readable(path, dir string) (string, error) {
	if !countfile.NeedsConverting(path) {
		return path, nil
	}
	converting.Lock()
	defer converting.Unlock()
	contents, err := Contents(path)
	if err != nil {
		return "", err
	}
	readable := filepath.Join(dir, contents+"-converted")
	for _, earlier := range []string{readable, readable + llvmSuffix, readable + gccSuffix} {
		if _, err := os.Stat(earlier); err == nil {
			return earlier, nil
		}
	}
	f, err := countfile.Open(path)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	if f.Format != gcda.Format {
		readable += llvmSuffix
	} else if !f.IsDirectory() {
		readable += gccSuffix
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	return readable, countfile.Save(readable, f.Write)
}
