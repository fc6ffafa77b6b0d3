package main

import (
	"encoding/binary"
	"math"
	"os"
	"time"

	"github.com/proflens/proflens/internal/perf/perfevent"
	"github.com/proflens/proflens/internal/perf/perffile"
	"github.com/proflens/proflens/internal/testing/fixture"
)

// debugPython is from Debian's python3.11-dbg.
const debugPython = "/usr/bin/python3.11d"

// pythonWorkload runs for 500,000 samples at 20 kHz, in many parts of the interpreter.
const pythonWorkload = `
import collections, json, re, time
while time.process_time() < 25.5:
    table = {str(i): [i, i * 2.5, "x" * (i % 17)] for i in range(2000)}
    text = json.dumps(table)
    json.loads(text)
    re.findall(r"\d+\.\d", text)
    sorted(table, key=lambda key: key[::-1])
    collections.Counter(text.split(","))
    compile(open(json.decoder.__file__).read(), "x", "exec")
`

// pythonRecording returns perf's recording of debugPython. It is kept between
// runs, for as long as the interpreter stays the same.
func (s *session) pythonRecording() string {
	key := pythonWorkload + must(os.Stat(debugPython)).ModTime().String()
	return must(fixture.Cached("python.data", key, func(path string) error {
		s.output(tool("perf", "record", "-q", "-N", "-e", "cpu-clock:u", "-F", "20000", "-o", path, debugPython, "-c", pythonWorkload))
		return nil
	}))
}

// lengthen writes a recording in which the samples of another recur, later and
// later, until there are so many times as many. That one must have one event,
// with the fields that perf record takes by default.
func lengthen(from, to string, times int) {
	const timeAt = perfevent.HeaderSize + 16 // after the address and the task
	in, out := must(os.Open(from)), must(os.Create(to))
	defer in.Close()
	defer out.Close()

	var file perffile.File
	var setup []byte
	rounds := [][]byte{nil}
	first, last := uint64(math.MaxUint64), uint64(0)
	check(perffile.Scan(in, &file, perffile.Visitor{Record: func(t perfevent.Type, record []byte) error {
		switch t {
		case perffile.TypeFinishedRound:
			rounds = append(rounds, nil)
		case perfevent.TypeSample:
			rounds[len(rounds)-1] = append(rounds[len(rounds)-1], record...)
			at := binary.LittleEndian.Uint64(record[timeAt:])
			first, last = min(first, at), max(last, at)
		case perfevent.TypeMmap, perfevent.TypeMmap2, perfevent.TypeComm:
			setup = append(setup, record...)
		}
		return nil
	}}))

	w := must(perffile.NewWriter(out, file.Description))
	must(w.Write(setup))
	for range times {
		for _, round := range rounds {
			must(w.Write(round))
			check(w.FinishRound())
			for ; len(round) > 0; round = round[perfevent.LittleEndian.Header(round).Size:] {
				binary.LittleEndian.PutUint64(round[timeAt:], binary.LittleEndian.Uint64(round[timeAt:])+last-first+1)
			}
		}
	}
	for _, id := range file.BuildIDs {
		w.AddBuildID(id)
	}
	check(w.Close())
	// The file's time is when the recording ended. Else it would have begun before its program was built.
	check(os.Chtimes(to, time.Time{}, time.Now().Add(time.Duration(times)*time.Duration(last-first))))
}
