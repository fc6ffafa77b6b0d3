package folderlock

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAFolderHasOneHolderByAnyName(t *testing.T) {
	dir, link := filepath.Join(t.TempDir(), "new", "runs"), filepath.Join(t.TempDir(), "link")
	release, err := Acquire(dir)
	if err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(dir, link); err != nil {
		t.Fatal(err)
	}
	if _, err := Acquire(link); err == nil || !strings.Contains(err.Error(), "another run") {
		t.Errorf("while it is held: %v", err)
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		t.Errorf("the folder holds %v", entries)
	}
	release()
	if release, err = Acquire(link); err != nil {
		t.Fatalf("after its release: %v", err)
	}
	release()
}
