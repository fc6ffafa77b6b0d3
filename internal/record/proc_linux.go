package record

import (
	"fmt"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/internal/perf/perfevent"
	"github.com/proflens/proflens/internal/perf/proc"
)

// processesOf returns the processes that own the given threads, each once.
func processesOf(tids []int) ([]int, error) {
	var pids []int
	for _, tid := range tids {
		pid := proc.ReadStatus(tid).PID
		if pid == 0 {
			return nil, fmt.Errorf("there is no process %d; check the argument of -p", tid)
		}
		if !slices.Contains(pids, pid) {
			pids = append(pids, pid)
		}
	}
	return pids, nil
}

// isAlive reports whether any thread of a process is left.
func isAlive(pid int) bool { return !proc.ReadStatus(pid).Ended() || len(proc.Threads(pid)) > 1 }

// executableMappings reads a thread's mappings of code, in order of address.
func executableMappings(pid, tid int) (mappings []perfevent.Mmap) {
	for mmap := range proc.Mappings(strconv.Itoa(tid), unix.PROT_EXEC) {
		mmap.PID, mmap.TID = int32(pid), int32(tid)
		mappings = append(mappings, mmap)
	}
	return mappings
}

// describeProcess writes the names and mappings of a process that is already running.
func (r *recording) describeProcess(pid int) (mappings []perfevent.Mmap) {
	for _, tid := range proc.Threads(pid) {
		if name, ok := proc.Name(tid); ok {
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
		code, placed := r.spaces.of(mmap.PID), rangeOf(&mmap)
		for _, beside := range []uint64{placed.End, placed.Start - 1} {
			_, own := code.find(placed.Start)
			if _, neighbour := code.find(beside); neighbour.file != nil && own.file == nil {
				code.insert(placed, neighbour)
			}
		}
	}
}
