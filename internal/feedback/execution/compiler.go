package execution

import (
	"bytes"
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/proflens/proflens/internal/stream/pattern"
)

// A Compiler is what built a binary. GCC is a major version, or 0.
type Compiler struct {
	LLVM bool
	GCC  int
}

// Compiler reads .comment. GCC is named in most, for the C library's start-up
// files, so it counts only where LLVM is not.
func (b *Binary) Compiler() (c Compiler) {
	comments, _ := b.File.Data(".comment")
	if comments == nil && b.DebugFile() != nil {
		comments, _ = b.DebugFile().Data(".comment")
	}
	for comment := range bytes.SplitSeq(comments, []byte{0}) {
		c.LLVM = c.LLVM || bytes.Contains(comment, []byte("clang version")) || bytes.HasPrefix(comment, []byte("rustc"))
		if _, version, ok := bytes.Cut(comment, []byte(") ")); ok && bytes.HasPrefix(comment, []byte("GCC: ")) {
			var major int
			_, _ = fmt.Sscanf(string(version), "%d.", &major)
			c.GCC = max(c.GCC, major)
		}
	}
	return c
}

var gccProducer = pattern.Lazy(`^GNU [A-Z][^ ]* (\d+)\.`)

// GCCRelease returns the major version of the GCC that compiled most of what ran, or 0 if another compiler did.
// The debug information knows best, since .comment also names the compilers of the start-up files and libraries.
func (e *Execution) GCCRelease() int { return e.gccRelease.Get(e.findGCCRelease) }

func (e *Execution) findGCCRelease() (release int) {
	data, weights := e.Binary.DWARF(), map[string]uint64{}
	for _, f := range e.Functions {
		if data == nil {
			break
		}
		if described := data.FunctionsAt(f.Start); len(described) > 0 && !strings.HasPrefix(described[0].Producer, "GNU AS") {
			weights[described[0].Producer] += f.Weight()
		}
	}
	delete(weights, "")
	if compiler := e.Binary.Compiler(); len(weights) == 0 && !compiler.LLVM {
		return compiler.GCC
	}
	byRelease := map[int]uint64{}
	for producer, weight := range weights {
		major := 0
		if found := gccProducer().FindStringSubmatch(producer); found != nil {
			major, _ = strconv.Atoi(found[1])
		}
		byRelease[major] += weight
	}
	for major, weight := range byRelease {
		if cmp.Or(cmp.Compare(weight, byRelease[release]), cmp.Compare(major, release)) > 0 {
			release = major
		}
	}
	return release
}
