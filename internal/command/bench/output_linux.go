package bench

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// scratchFile is a file without a name. Unlike a pipe, it needs no reader that
// would compete with the command.
func scratchFile() (*os.File, error) {
	file, err := os.CreateTemp("", "proflens-bench-")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}

// outputs hold what a command wrote in its last run.
type outputs struct{ stdout, stderr *os.File }

func empty(file *os.File) error {
	_, err := file.Seek(0, io.SeekStart)
	return errors.Join(err, file.Truncate(0))
}

func fromStart(file *os.File) io.Reader { return io.NewSectionReader(file, 0, 1<<62) }

// tail is the end of what a command wrote.
func tail(file *os.File, most int64) string {
	size, _ := file.Seek(0, io.SeekEnd)
	text, _ := io.ReadAll(io.NewSectionReader(file, max(0, size-most), most))
	return string(text)
}

// findScore returns the last match, in stdout or else in stderr: its first
// group, or all of it. It also counts the matches.
func findScore(pattern *regexp.Regexp, outputs ...*os.File) (score float64, matches int, err error) {
	const searched = 16 << 20
	for _, output := range outputs {
		all := pattern.FindAllStringSubmatch(tail(output, searched), -1)
		if len(all) == 0 {
			continue
		}
		last := all[len(all)-1]
		text := strings.TrimSpace(last[min(1, len(last)-1)])
		score, err = strconv.ParseFloat(text, 64)
		if err != nil || score-score != 0 {
			return 0, 0, fmt.Errorf("--score found %q, which is not a plain number; put a group such as ([0-9.]+) around the number", text)
		}
		return score, len(all), nil
	}
	return 0, 0, errors.New("--score matches nothing in its output")
}

// A reference is a copy of the first run's output.
type reference struct {
	label string
	file  *os.File
}

// firstDifference is the offset at which two streams differ, or -1.
func firstDifference(a, b io.Reader) (int64, error) {
	left, right := bufio.NewReaderSize(a, 1<<16), bufio.NewReaderSize(b, 1<<16)
	for offset := int64(0); ; {
		x, leftErr := left.Peek(left.Size())
		y, rightErr := right.Peek(right.Size())
		for _, err := range []error{leftErr, rightErr} {
			if err != nil && !errors.Is(err, io.EOF) {
				return 0, err
			}
		}
		if string(x) != string(y) {
			same := 0
			for same < min(len(x), len(y)) && x[same] == y[same] {
				same++
			}
			return offset + int64(same), nil
		}
		if len(x) == 0 {
			return -1, nil
		}
		_, _ = left.Discard(len(x)) // both are buffered
		_, _ = right.Discard(len(y))
		offset += int64(len(x))
	}
}

// changeTime tells whether a run wrote a file, or left that of the run before.
// It is 0 for a file that is absent.
func changeTime(path string) int64 {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil {
		return 0
	}
	return stat.Ctim.Nano()
}

// changeTimes waits until a write would change each file's time, which the
// kernel may take from a clock that ticks every 10 ms.
func changeTimes(paths []string) []int64 {
	const tick = 11 * time.Millisecond
	times := make([]int64, len(paths))
	for i, path := range paths {
		times[i] = changeTime(path)
		time.Sleep(min(tick, time.Until(time.Unix(0, times[i]).Add(tick))))
	}
	return times
}
