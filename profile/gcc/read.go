package gcc

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/proflens/proflens/internal/feedback"
	"github.com/proflens/proflens/profile"
)

// ReadFeedback is Read without the samples. It also returns the file's version.
func ReadFeedback(r io.Reader) (f *profile.Feedback, version int, err error) {
	data, err := feedback.ReadAll(r)
	if err != nil {
		return nil, 0, err
	}
	if !Detect(data) {
		return nil, 0, errors.New("offset 0: not the header of a GCC AutoFDO profile")
	}
	// Writers disagree, within one version, on how strings are measured and on
	// whether functions have timestamps. Only the right layout reaches the end.
	var furthest reader
	for _, l := range []layout{{timestamps: true}, {}, {padded: true}} {
		attempt := reader{layout: l, data: data, order: orderOf(data), at: 4}
		f = attempt.file()
		if attempt.err == nil {
			feedback.Normalize(f)
			return f, attempt.version, nil
		}
		if attempt.at > furthest.at {
			furthest = attempt
		}
	}
	return nil, 0, fmt.Errorf("offset %d: %w; the file is cut short, corrupt or of an unknown version", furthest.at, furthest.err)
}

func orderOf(head []byte) binary.ByteOrder {
	if head[0] == 'g' {
		return binary.BigEndian
	}
	return binary.LittleEndian
}

type layout struct {
	padded     bool // strings are measured in words, not bytes
	timestamps bool
}

type name struct{ function, file string }

// A reader yields zeros after its first error.
type reader struct {
	layout
	data    []byte
	order   binary.ByteOrder
	at      int
	err     error
	version int
	names   []name
}

func (r *reader) check(ok bool, problem string) bool {
	if !ok && r.err == nil {
		r.err = errors.New(problem)
	}
	return r.err == nil
}

func (r *reader) has(size uint64) bool {
	return r.check(size <= uint64(len(r.data)-r.at), "the data ends too soon")
}

func (r *reader) word() uint32 {
	if !r.has(4) {
		return 0
	}
	r.at += 4
	return r.order.Uint32(r.data[r.at-4:])
}

func (r *reader) counter() uint64 { return uint64(r.word()) | uint64(r.word())<<32 }

func (r *reader) skip(size uint64) []byte {
	if !r.has(size) {
		return nil
	}
	r.at += int(size)
	return r.data[r.at-int(size) : r.at]
}

// each reads count items, and stops at an error.
func (r *reader) each(count uint32, read func()) {
	for ; count > 0 && r.err == nil; count-- {
		read()
	}
}

func (r *reader) text() string {
	size := uint64(r.word())
	if r.padded {
		size *= 4
	}
	text, _, ended := bytes.Cut(r.skip(size), []byte{0})
	r.check(ended || size == 0, "a name has no end")
	return string(text)
}

func (r *reader) section(tag uint32) {
	r.check(r.word() == tag, fmt.Sprintf("expected the tag %#x", tag))
	r.word() // the length, which writers get wrong and GCC ignores
}

func (r *reader) file() *profile.Feedback {
	r.version = int(r.word())
	r.word()
	if r.version == filesVersion {
		r.check(r.word() == summaryTag, "expected the summary")
		r.skip(5 * 8)
		r.skip(20 * uint64(uint32(r.counter())))
	}
	r.nameTable()
	r.section(functionsTag)
	f := &profile.Feedback{}
	seen := map[name]bool{}
	r.each(r.word(), func() {
		head := r.counter()
		if r.timestamps && r.version == filesVersion {
			r.counter()
		}
		function := r.function(1)
		function.Head = head
		// create_gcov repeats a body for each alias that it shortens to the same name.
		if key := (name{function.Name, function.File}); !seen[key] {
			seen[key] = true
			f.Functions = append(f.Functions, function)
		}
	})
	if r.at < len(r.data) {
		r.section(modulesTag)
	}
	return f
}

func (r *reader) nameTable() {
	r.section(namesTag)
	var files []string
	if r.version == filesVersion {
		r.each(r.word(), func() { files = append(files, r.text()) })
	}
	r.each(r.word(), func() {
		entry := name{function: r.text()}
		if r.version == filesVersion {
			if file := r.word(); file != noFile && r.check(int(file) < len(files), "a file is not in the table") {
				entry.file = files[file]
			}
		}
		r.names = append(r.names, entry)
	})
}

func (r *reader) name(index uint64) name {
	if !r.check(index < uint64(len(r.names)), "a name is not in the table") {
		return name{}
	}
	return r.names[index]
}

func (r *reader) line() profile.Line {
	packed := r.word()
	return profile.Line{Offset: packed >> 16, Discriminator: packed & 0xffff}
}

func (r *reader) function(depth int) *profile.Function {
	r.check(depth <= feedback.MaxDepth, feedback.ErrTooDeep.Error())
	entry := r.name(uint64(r.word()))
	function := &profile.Function{Name: entry.function, File: entry.file}
	lines, calls := r.word(), r.word()
	r.each(lines, func() {
		line := profile.LineCount{Line: r.line()}
		targets := r.word()
		line.Count = r.counter()
		r.each(targets, func() {
			r.word() // the kind of histogram, whose number varies with the release
			line.Targets = append(line.Targets, profile.CallTarget{Name: r.name(r.counter()).function, Count: r.counter()})
		})
		function.Body = append(function.Body, line)
		function.Total = feedback.Add(function.Total, line.Count)
	})
	r.each(calls, func() {
		call := profile.InlinedCall{Line: r.line(), Callee: r.function(depth + 1)}
		function.Inlined = append(function.Inlined, call)
		function.Total = feedback.Add(function.Total, call.Callee.Total)
	})
	return function
}
