package perfscript

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/internal/addrspace"
)

var patterns = sync.OnceValue(func() (p struct{ record, mmap, comm, fork *regexp.Regexp }) {
	// Only AUX has a name short enough to be a command's.
	p.record = regexp.MustCompile(`\bPERF_RECORD_(?:[A-Z_]{4}|AUX offset)`)
	p.mmap = regexp.MustCompile(`^PERF_RECORD_MMAP2? (\S+): \[(\w+)\((\w+)\) @ (\w+) ?([^\]]*)\]: (\S+) (.*)`)
	p.comm = regexp.MustCompile(`^PERF_RECORD_COMM( exec)?: .*:(\S+)$`)
	p.fork = regexp.MustCompile(`^PERF_RECORD_FORK\((\d+):(\d+)\):\((\d+):(\d+)\)`)
	return p
})

// findRecord returns the part of a line that describes a record other than a sample.
func findRecord(line string) (record string, found bool) {
	if line[0] == '\t' || !strings.Contains(line, "PERF_RECORD_") {
		return "", false
	}
	at := patterns().record.FindStringIndex(line)
	if at == nil {
		return "", false
	}
	return line[at[0]:], true
}

// sideband applies a record that is no sample.
func (r *reader) sideband(text string) error {
	text = strings.TrimSpace(text)
	clear(r.anywhere)
	if strings.HasPrefix(text, "PERF_RECORD_MMAP") {
		return r.mmap(text)
	}
	if match := patterns().comm.FindStringSubmatch(text); match != nil {
		if pid, tid, ok := parseIDs(match[2]); ok {
			r.processOf[tid] = pid
			if match[1] != "" {
				r.tracker.Exec(pid)
			}
		}
	}
	if match := patterns().fork.FindStringSubmatch(text); match != nil {
		pid, tid, _ := parseIDs(match[1] + "/" + match[2])
		parentPID, parentTID, _ := parseIDs(match[3] + "/" + match[4])
		r.processOf[tid] = pid
		r.tracker.Fork(pid, tid, parentPID, parentTID, true)
	}
	if count, ok := strings.CutPrefix(text, "PERF_RECORD_LOST lost "); ok {
		lost, _ := strconv.ParseUint(count, 10, 32)
		if r.profile.Lost == nil {
			r.profile.Lost = new(int64)
		}
		*r.profile.Lost += int64(lost)
	}
	return nil
}

func (r *reader) mmap(text string) error {
	match := patterns().mmap.FindStringSubmatch(text)
	if match == nil {
		match = make([]string, 8)
	}
	pid, tid, idsOK := parseIDs(match[1])
	start, startOK := parseHex(match[2])
	length, lengthOK := parseHex(match[3])
	offset, offsetOK := parseHex(match[4])
	if !idsOK || !startOK || !lengthOK || !offsetOK {
		return fmt.Errorf("a mapping must read PID/TID: [START(LENGTH) @ OFFSET]: PROTECTION PATH, and not %.80q", text)
	}
	m := &profile.Mapping{Path: match[7], Start: start, End: start + length, Offset: offset, PID: int(pid), Kernel: pid == -1}
	if id, ok := strings.CutPrefix(match[5], "<"); ok {
		m.BuildID = strings.TrimSuffix(id, ">")
		m.BuildIDAtMap = m.BuildID != ""
	} else if _, err := fmt.Sscanf(match[5], "%x:%x %d %d", &m.File.Major, &m.File.Minor, &m.File.Inode, &m.File.Generation); err != nil {
		m.File = profile.FileID{}
	}
	if !m.Kernel {
		r.processOf[pid], r.processOf[tid] = pid, pid
	}
	// Old kernels report no protection at all, and only for code.
	protection := match[6]
	isData := !strings.Contains(protection, "x") && !strings.HasPrefix(protection, "---")
	r.tracker.Map(m, addrspace.Access{Data: isData, Writable: strings.Contains(protection, "w")})
	return nil
}

// find returns what a sample's thread has mapped at an address. The text may
// not say which process that is, and then they must all agree.
func (r *reader) find(s *sample, address uint64) *profile.Mapping {
	if len(r.tracker.Mappings) == 0 {
		return nil
	}
	if pid, known := r.processOf[s.pid]; known && s.hasID {
		return r.tracker.Either(r.tracker.Thread(pid, pid), address)
	}
	m, known := r.anywhere[address]
	if !known {
		m = r.tracker.Anywhere(address)
		r.anywhere[address] = m
	}
	return m
}
