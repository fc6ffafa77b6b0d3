package bolt

import (
	"fmt"
	"io"
	"strings"

	"github.com/proflens/proflens/internal/stream/textin"
)

// Lines are all that an fdata file says, for a caller that writes it again.
type Lines struct {
	// Header holds the lines that say how it was taken: boltedcollection and no_lbr.
	Header   []string
	Branches []Branch
	Samples  []Sample
	// Accesses are the lines about loads, as they were.
	Accesses []string
}

// ReadLines reads a profile without adding anything up.
func ReadLines(r io.Reader) (*Lines, error) {
	l := &Lines{}
	lines, plain := textin.NewScanner(r), false
	for lines.Scan() {
		words := fields(lines.Text())
		branch, isBranch := parseBranch(words)
		sample, isSample := parseSample(words)
		atStart := len(l.Branches)+len(l.Samples) == 0
		switch {
		case len(words) == 0:
		case isBranch && !plain:
			l.Branches = append(l.Branches, branch)
		case isSample && plain:
			l.Samples = append(l.Samples, sample)
		case isMemoryAccess(words):
			l.Accesses = append(l.Accesses, strings.TrimSpace(lines.Text()))
		case atStart && (words[0] == plainHeader || words[0] == boltedHeader):
			l.Header, plain = append(l.Header, strings.Join(words, " ")), plain || words[0] == plainHeader
		case !atStart || plain || len(words[0]) == 1 && words[0] != "#":
			return nil, lines.Errorf("expected a branch or a sample, in %.60q", lines.Text())
		}
	}
	if lines.Err() == nil && len(l.Branches)+len(l.Samples) == 0 {
		return nil, lines.Errorf("the file ends without a branch or a sample")
	}
	return l, lines.Err()
}

// Write writes the lines in their order.
func (l *Lines) Write(w io.Writer) error {
	var text strings.Builder
	for _, line := range l.Header {
		text.WriteString(line + "\n")
	}
	if err := Write(&text, l.Branches); err != nil {
		return err
	}
	for _, s := range l.Samples {
		fmt.Fprintf(&text, "%s %d\n", s.text(), s.Count)
	}
	for _, line := range l.Accesses {
		text.WriteString(line + "\n")
	}
	_, err := io.WriteString(w, text.String())
	return err
}
