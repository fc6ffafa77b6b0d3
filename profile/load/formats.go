package load

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/bolt"
	"github.com/proflens/proflens/profile/folded"
	"github.com/proflens/proflens/profile/gcc"
	"github.com/proflens/proflens/profile/llvm"
	"github.com/proflens/proflens/profile/perfdata"
	"github.com/proflens/proflens/profile/perfreport"
	"github.com/proflens/proflens/profile/perfscript"
	"github.com/proflens/proflens/profile/pprof"
)

// formats are tried in order, so those with the surest marks come first.
var formats = []struct {
	detect func(head []byte) bool
	read   func(io.Reader, profile.ReadOptions) (*profile.Profile, error)
}{
	{perfdata.Detect, perfdata.Read},
	{gcc.Detect, gcc.Read},
	{llvm.Detect, llvm.Read},
	{pprof.Detect, pprof.Read},
	{bolt.Detect, bolt.Read},
	{perfreport.Detect, perfreport.Read},
	{perfscript.Detect, perfscript.Read},
	{folded.Detect, folded.Read},
}

// ErrUnknownFormat is in the error for a file that is of no known format, as
// opposed to an empty or damaged profile.
var ErrUnknownFormat = errors.New("not a profile in a known format")

// unrecognised says what a file is instead of a profile, where that is plain.
func unrecognised(head []byte) error {
	if len(bytes.TrimSpace(head)) == 0 {
		return errors.New("the file is empty (offset 0); check that the recording or the copy finished")
	}
	for _, other := range []struct{ mark, advice string }{
		{"\x7fELF", "an ELF binary; give a recording of it instead"},
		{"PK\x03\x04", "a zip archive; unpack it first"},
		{"BZh", "compressed with bzip2; unpack it first"},
		{"SIMPLEPERF", "the output of simpleperf report-sample; give the perf.data instead"},
	} {
		if bytes.HasPrefix(head, []byte(other.mark)) {
			return fmt.Errorf("offset 0: %w: this is %s", ErrUnknownFormat, other.advice)
		}
	}
	if tarMark := 257; len(head) > tarMark && bytes.HasPrefix(head[tarMark:], []byte("ustar")) {
		return fmt.Errorf("offset 0: %w: this is a tar archive; unpack it first", ErrUnknownFormat)
	}
	position := "line 1"
	if bytes.IndexByte(head, 0) >= 0 {
		position = "offset 0"
	}
	return fmt.Errorf("%s: %w (it starts with %q); give a perf.data, pprof, LLVM, GCC or BOLT profile, "+
		"folded stacks, or the output of perf script or perf report --stdio", position, ErrUnknownFormat, head[:min(len(head), 24)])
}
