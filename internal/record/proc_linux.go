package record

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/internal/perf/perfevent"
	"github.com/proflens/proflens/internal/perf/pmu"
)

// anonymous is the kernel's name for memory that has no file.
const anonymous = "//anon"

func statusField(pid int, key string) string {
	return pmu.Host.Field(fmt.Sprintf("proc/%d/status", pid), key)
}

// processesOf returns the processes that own the given threads, each once.
func processesOf(tids []int) ([]int, error) {
	var pids []int
	for _, tid := range tids {
		pid, err := strconv.Atoi(statusField(tid, "Tgid"))
		if err != nil {
			return nil, fmt.Errorf("there is no process %d; check the argument of -p", tid)
		}
		if !slices.Contains(pids, pid) {
			pids = append(pids, pid)
		}
	}
	return pids, nil
}

// isAlive reports whether any thread of a process is left.
func isAlive(pid int) bool {
	state := statusField(pid, "State")
	return state != "" && (!strings.ContainsAny(state[:1], "ZX") || len(threadsOf(pid)) > 1)
}

func threadsOf(pid int) []int { return numberedEntries(fmt.Sprintf("/proc/%d/task", pid)) }

func numberedEntries(dir string) []int {
	entries, _ := os.ReadDir(dir) // a process may end at any time
	var numbers []int
	for _, entry := range entries {
		if number, err := strconv.Atoi(entry.Name()); err == nil {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

func threadName(tid int) (name string, ok bool) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/comm", tid))
	return strings.TrimSuffix(string(text), "\n"), err == nil
}

// executableMappings reads a thread's mappings of code, in order of address.
func executableMappings(pid, tid int) []perfevent.Mmap {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/maps", tid))
	var mappings []perfevent.Mmap
	for line := range strings.Lines(string(text)) {
		if mmap, ok := parseMapping(line); ok {
			mmap.PID, mmap.TID = int32(pid), int32(tid)
			mappings = append(mappings, mmap)
		}
	}
	return mappings
}

// parseMapping reads "START-END rwxp OFFSET MAJOR:MINOR INODE   PATH", if it is executable.
func parseMapping(line string) (m perfevent.Mmap, ok bool) {
	fields := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 6)
	if len(fields) < 5 || len(fields[1]) != 4 || fields[1][2] != 'x' {
		return m, false
	}
	var end uint64
	var access string
	if _, err := fmt.Sscanf(line, "%x-%x %s %x %x:%x %d", &m.Start, &end, &access, &m.Offset, &m.File.Major, &m.File.Minor, &m.File.Inode); err != nil || end <= m.Start {
		return m, false
	}
	m.Misc, m.Length, m.Flags = perfevent.MiscUser, end-m.Start, unix.MAP_PRIVATE
	for i, bit := range []uint32{unix.PROT_READ, unix.PROT_WRITE, unix.PROT_EXEC} {
		if fields[1][i] != '-' {
			m.Prot |= bit
		}
	}
	if fields[1][3] == 's' {
		m.Flags = unix.MAP_SHARED
	}
	if len(fields) == 6 {
		m.Path = strings.ReplaceAll(strings.TrimLeft(fields[5], " "), `\012`, "\n")
	}
	if m.Path == "" || strings.HasPrefix(m.Path, "[anon:") {
		m.Path, m.Offset = anonymous, m.Start
	}
	if len(m.Path) > unix.PathMax {
		m.Path = "//toolong" // as the kernel's own records say
	}
	return m, true
}

// describeProcess writes the names and mappings of a process that is already running.
func (r *recording) describeProcess(pid int) (mappings []perfevent.Mmap) {
	for _, tid := range threadsOf(pid) {
		if name, ok := threadName(tid); ok {
			r.addName(r.origin(pid, tid, 0), name, false)
		}
		if mappings == nil { // a first thread that has exited shows none
			mappings = executableMappings(pid, tid)
		}
	}
	r.addMappings(mappings, 0)
	return mappings
}

func (r *recording) addName(origin perfevent.Origin, name string, exec bool) {
	r.addMade(r.format.AppendComm(r.scratch[:0], &perfevent.Comm{Origin: origin, PID: origin.PID, TID: origin.TID, Name: name, Exec: exec}))
}

// addMappings writes mappings that were read from /proc.
func (r *recording) addMappings(mappings []perfevent.Mmap, time uint64) {
	for _, mmap := range mappings {
		mmap.Origin = r.origin(int(mmap.PID), int(mmap.TID), time)
		r.addMade(r.format.AppendMmap(r.scratch[:0], &mmap))
	}
	// Code that touches a binary's text may be part of it, moved onto huge pages.
	for _, mmap := range mappings {
		spans, end := r.spaces.byPID[mmap.PID], mmap.Start+mmap.Length
		for _, neighbour := range []span{spans.find(end), spans.find(mmap.Start - 1)} {
			if neighbour.file != nil && spans.find(mmap.Start).file == nil {
				r.spaces.insert(mmap.PID, span{mmap.Start, end, neighbour.file})
			}
		}
	}
}
