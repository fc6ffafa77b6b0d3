package gcc

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/feedback"
	"github.com/proflens/proflens/profile"
)

// Write writes a profile in a version of the format: 1, with padded strings,
// for GCC up to 11; 2 for GCC 12 to 15; 3 for GCC 16. Offsets are taken modulo
// 65536, as GCC takes them.
func Write(w io.Writer, f *profile.Feedback, version int) error {
	switch {
	case version < 1 || version > filesVersion:
		return fmt.Errorf("GCC's format has no version %d; choose 1, 2 or 3", version)
	case f.HashedNames || f.Probes || f.ContextSensitive:
		return errors.New("GCC's format cannot hold hashed names, pseudo-probes or calling contexts")
	}
	out := writer{version: version}
	out.words(magic, uint32(version), 0)
	if version == filesVersion {
		out.summary(feedback.Summarize(f))
	}
	out.section(namesTag, func() { out.nameTable(f) })
	out.section(functionsTag, func() {
		out.words(uint32(len(f.Functions)))
		for _, function := range feedback.Hottest(f.Functions) {
			out.counters(function.Head)
			if version == filesVersion {
				out.counters(0) // the time of the first call is unknown
			}
			out.function(function)
		}
	})
	out.section(modulesTag, func() { out.words(0) })
	out.section(workingSetTag, func() { out.workingSet(f) })
	if out.err != nil {
		return out.err
	}
	_, err := w.Write(out.data)
	return err
}

type writer struct {
	version int
	data    []byte
	index   map[name]uint32
	// targets finds a call target, which has no file, by its name alone.
	targets map[string]uint32
	err     error
}

func (w *writer) words(words ...uint32) {
	for _, word := range words {
		w.data = binary.LittleEndian.AppendUint32(w.data, word)
	}
}

// counters keeps counts positive, because GCC's are signed.
func (w *writer) counters(counts ...uint64) {
	for _, count := range counts {
		w.data = binary.LittleEndian.AppendUint64(w.data, min(count, math.MaxInt64))
	}
}

func (w *writer) text(text string) {
	size, unit := len(text)+1, 1
	if w.version == 1 {
		size, unit = (size+3)&^3, 4
	}
	w.words(uint32(size / unit))
	w.data = append(append(w.data, text...), make([]byte, size-len(text))...)
}

func (w *writer) section(tag uint32, fill func()) {
	w.words(tag, 0)
	start := len(w.data)
	fill()
	binary.LittleEndian.PutUint32(w.data[start-4:], uint32((len(w.data)-start+3)/4))
}

func (w *writer) summary(s feedback.Summary) {
	w.words(summaryTag)
	w.counters(s.Total, s.MaxCount, s.MaxHead, s.Counts, s.Functions, uint64(len(s.Cutoffs)))
	for _, cutoff := range s.Cutoffs {
		w.words(uint32(cutoff.PerMillion))
		w.counters(cutoff.MinCount, cutoff.Counts)
	}
}

func (w *writer) nameOf(function *profile.Function) name {
	if w.version < filesVersion {
		return name{function: function.Name}
	}
	return name{function.Name, function.File}
}

func (w *writer) nameTable(f *profile.Feedback) {
	names := []name{{}} // GCC takes index 0 for no name
	var files []string
	defined := map[string]bool{}
	feedback.WalkAll(f, func(function *profile.Function) {
		names, defined[function.Name] = append(names, w.nameOf(function)), true
		if function.File != "" {
			files = append(files, function.File)
		}
	})
	for _, target := range feedback.Names(f) {
		if !defined[target] {
			names = append(names, name{function: target})
		}
	}
	slices.SortFunc(names, func(a, b name) int {
		return cmp.Or(strings.Compare(a.function, b.function), strings.Compare(a.file, b.file))
	})
	slices.Sort(files)
	names, files = slices.Compact(names), slices.Compact(files)
	if w.version == filesVersion {
		w.words(uint32(len(files)))
		for _, file := range files {
			w.text(file)
		}
	}
	w.words(uint32(len(names)))
	w.index, w.targets = map[name]uint32{}, map[string]uint32{}
	for i, entry := range names {
		w.index[entry], w.targets[entry.function] = uint32(i), uint32(i)
		w.text(entry.function)
		if file, found := slices.BinarySearch(files, entry.file); found {
			w.words(uint32(file))
		} else if w.version == filesVersion {
			w.words(noFile)
		}
	}
}

func (w *writer) line(function *profile.Function, line profile.Line) {
	if line.Discriminator > math.MaxUint16 {
		w.err = fmt.Errorf("%s has the discriminator %d, and GCC's format holds 16 bits", function.Name, line.Discriminator)
	}
	w.words(line.Offset<<16 | line.Discriminator)
}

func (w *writer) function(function *profile.Function) {
	w.words(w.index[w.nameOf(function)], uint32(len(function.Body)), uint32(len(function.Inlined)))
	for _, line := range function.Body {
		w.line(function, line.Line)
		w.words(uint32(len(line.Targets)))
		w.counters(line.Count)
		for _, target := range line.Targets {
			w.words(indirectCallHistogram)
			w.counters(uint64(w.targets[target.Name]), target.Count)
		}
	}
	for _, call := range function.Inlined {
		w.line(function, call.Line)
		w.function(call.Callee)
	}
}

// workingSet says how many of the hottest lines reach each 128th of the total,
// and the least of their counts. GCC up to 8 takes its hot threshold from it.
func (w *writer) workingSet(f *profile.Feedback) {
	const steps = 128
	var counts []uint64
	var total, sum float64
	feedback.WalkAll(f, func(function *profile.Function) {
		for _, line := range function.Body {
			counts, total = append(counts, line.Count), total+float64(line.Count)
		}
	})
	slices.Sort(counts)
	taken, least := 0, uint64(0)
	for step := 1.0; step <= steps; step++ {
		for ; taken < len(counts) && sum < total*min(step/steps, 0.999); taken++ {
			least = counts[len(counts)-1-taken]
			sum += float64(least)
		}
		w.words(uint32(taken))
		w.counters(least)
	}
}
