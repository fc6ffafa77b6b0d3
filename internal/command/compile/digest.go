package compile

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Digest is a short name for a list of strings.
func Digest(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:8])
}

// Contents is the digest of a file, or of the files in a directory.
func Contents(path string) (string, error) {
	root, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	}
	sum := sha256.New()
	err = filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			return nil // a dangling link has no contents
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		size, err := io.Copy(sum, file)
		fmt.Fprintf(sum, "%d%q", size, strings.TrimPrefix(path, root))
		return err
	})
	return hex.EncodeToString(sum.Sum(nil)[:8]), err
}

// sources are the endings of files that a command reads and does not write.
var sources = strings.Fields(".c .cc .cpp .cxx .h .hpp .s .S .go .rs .sh .bash .py .pl .mk")

// Fingerprint changes with a command, the working directory, and the program,
// scripts and source files that the command names. Other files that it names
// may be its own output, so they do not count.
func Fingerprint(command string) string {
	dir, _ := os.Getwd()
	parts := []string{dir, command}
	for i, word := range strings.FieldsFunc(command, func(c rune) bool { return strings.ContainsRune(" \t\n'\";&|()<>", c) }) {
		if info, err := os.Stat(word); err == nil && info.Mode().IsRegular() && (i == 0 || slices.Contains(sources, filepath.Ext(word))) {
			contents, _ := Contents(word) // the command will say that it cannot read it
			parts = append(parts, contents)
		}
	}
	return Digest(parts...)
}
