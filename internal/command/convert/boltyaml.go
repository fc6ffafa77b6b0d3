package convert

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/proflens/proflens/internal/binary/toolpath"
	"github.com/proflens/proflens/lbr"
)

// writeBOLTYAML has llvm-bolt add the hashes that the binary does not hold. They cover LLVM's
// own names for the instructions, which change between its releases.
func writeBOLTYAML(w io.Writer, execution *lbr.Execution, event string) error {
	err := execution.WriteBOLTYAML(w)
	if !errors.Is(err, lbr.ErrNoHashes) {
		return err
	}
	llvmBOLT, installed := toolpath.Find("llvm-bolt")
	if !installed {
		return fmt.Errorf("%w; for this one, install llvm-bolt, which computes them, or convert --to bolt", err)
	}
	dir, err := os.MkdirTemp("", "proflens-bolt-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	var edges bytes.Buffer
	fdata, yaml := filepath.Join(dir, "profile.fdata"), filepath.Join(dir, "profile.yaml")
	binary, err := filepath.Abs(execution.Path())
	if err := errors.Join(err, execution.WriteBOLT(&edges, event), os.WriteFile(fdata, edges.Bytes(), 0o600)); err != nil {
		return err
	}
	said, err := exec.Command(llvmBOLT, binary, "-data", fdata, "-w", yaml, "-o", os.DevNull).CombinedOutput()
	if err != nil {
		lines := bytes.Split(bytes.TrimSpace(said), []byte("\n"))
		return fmt.Errorf("%s could not hash the blocks of %s (%w): %s", llvmBOLT, execution.Path(), err, lines[len(lines)-1])
	}
	profile, err := os.ReadFile(yaml)
	if err == nil {
		_, err = w.Write(profile)
	}
	return err
}
