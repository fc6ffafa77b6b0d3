package size

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/testing/testenv"
)

func TestAFileCutWhileMappedIsAnError(t *testing.T) {
	dir := t.TempDir()
	testenv.WriteFile(t, dir, "a.c", "int f(void) { return 1; }\n")
	testenv.Run(t, dir, testenv.Tool(t, "gcc"), "-c", "a.c")
	path := filepath.Join(dir, "a.o")
	trees := newTrees([2]Side{{Path: path}, {Path: path}})
	defer trees.close()
	mapped := openContainer(path)
	defer mapped.close()
	if err := os.Truncate(path, 0); err != nil {
		t.Fatal(err)
	}
	_, errs := trees.measureUnits(&pair{}, [2]*container{mapped, mapped}, Instructions)
	if !errors.Is(errs[base], elffile.ErrChanged) || !errors.Is(errs[test], elffile.ErrChanged) {
		t.Errorf("got %v", errs)
	}
}
