package stale

import (
	"fmt"
	"slices"

	"github.com/proflens/proflens/internal/feedback/execution"
	"github.com/proflens/proflens/profile"
)

// checksums holds those of a binary's functions by key. Static functions of one name share a key.
type checksums map[string][]uint64

// readChecksums also notes the names, which cover the functions that were inlined everywhere.
func (s *source) readChecksums(binary *execution.Binary) error {
	descriptors, err := binary.ProbeDescriptors()
	if err != nil {
		return fmt.Errorf("%s: %w", binary.Name, err)
	}
	s.checksums, s.knowsInlined = checksums{}, true
	for _, d := range descriptors {
		key := s.ownKey(d.Name)
		s.names[key], s.checksums[key] = true, append(s.checksums[key], d.Checksum)
	}
	return nil
}

// changed returns the evidence against one copy of a function. The compiler makes the same comparison.
func (c checksums) changed(key string, function *profile.Function) (evidence string) {
	now := c[key]
	if len(now) == 0 || slices.Contains(now, function.Checksum) {
		return ""
	}
	return fmt.Sprintf("its control flow changed: the checksum of its probes was %d, and is %d", function.Checksum, now[0])
}
