package llvm

import (
	"fmt"
	"io"
	"strconv"

	"github.com/proflens/proflens/internal/feedback"
	"github.com/proflens/proflens/internal/stream/words"
	"github.com/proflens/proflens/profile"
)

type binaryReader struct {
	cursor
	result profile.Feedback
	names  []string
	// contexts is nil unless the file has a table of them.
	contexts [][]profile.Caller
	// room is how many more bytes the file may expand to.
	room uint64

	functions slab[profile.Function]
	lines     slab[profile.LineCount]
	targets   slab[profile.CallTarget]
	calls     slab[profile.InlinedCall]
	// promised counts the inlined calls that are allocated but not yet read.
	promised int
	vtables  bool
	// leftOut names what a newer LLVM added, and was not read.
	leftOut []string
}

func (b *binaryReader) leaveOut(what string) { b.leftOut = words.AppendNew(b.leftOut, what) }

func readBinary(r io.Reader, format string) (f *profile.Feedback, leftOut []string, err error) {
	data, err := feedback.ReadAll(r)
	if err != nil {
		return nil, nil, err
	}
	b := binaryReader{cursor: cursor{data: data, at: magicSize}, room: feedback.MaxSize}
	if found := b.number(); found > version && found < 2*version {
		b.leaveOut(fmt.Sprintf("what version %d adds to version %d", found, version))
	} else if found != version {
		b.fail(fmt.Errorf("version %d is not the known %d; convert the file with its own llvm-profdata merge --sample --text", found,
			version))
	}
	var listed uint64
	switch format {
	case FormatExtBinary:
		b.sections()
	case FormatCompactBinary:
		listed = b.summary()
		b.nameTable(hashedFlag)
		if end := b.fixed(); end < uint64(b.at) || end > uint64(len(data)) {
			b.fail(errShort)
		} else {
			b.data = data[:end] // a table of offsets follows
		}
		b.topLevel()
	default:
		listed = b.summary()
		b.nameTable(0)
		b.topLevel()
	}
	if found := len(b.result.Functions); uint64(found) < listed {
		b.fail(fmt.Errorf("the file ends after %d of its %d functions; it is cut short", found, listed))
	}
	if b.err != nil && len(b.leftOut) > 0 {
		return nil, nil, fmt.Errorf("the profile is from a newer LLVM, and cannot be read without %s; "+
			"convert it with its own llvm-profdata merge --sample --text", words.List(b.leftOut, len(b.leftOut)))
	}
	result := b.result // a copy, so that the file's bytes can be freed
	return &result, b.leftOut, b.err
}

// summary returns the number of functions, and skips the rest.
func (b *binaryReader) summary() (functions uint64) {
	for range 5 {
		functions = b.number()
	}
	for range 3 * b.count(3) {
		b.number()
	}
	return functions
}

func (b *binaryReader) nameTable(flags uint64) {
	b.result.HashedNames = flags&(hashedFlag|fixedLengthFlag) != 0
	b.result.UniqueNames = flags&uniqueFlag != 0
	count := b.count(1)
	if flags&eytzingerFlag != 0 { // three runs of hashes, each ordered for searching
		count += b.count(1) + b.count(1)
		if 8*count != len(b.data)-b.at {
			b.leaveOut("the layout of its names")
			b.fail(errShort)
		}
		flags, b.result.HashedNames = fixedLengthFlag, true
	}
	b.names = make([]string, count)
	for i := 0; i < len(b.names) && b.err == nil; i++ {
		switch {
		case flags&fixedLengthFlag != 0:
			b.names[i] = strconv.FormatUint(b.fixed(), 10)
		case flags&hashedFlag != 0:
			b.names[i] = strconv.FormatUint(b.number(), 10)
		default:
			b.names[i] = b.text()
		}
	}
}

func (b *binaryReader) contextTable() {
	b.contexts = make([][]profile.Caller, b.count(4))
	for i := range b.contexts {
		frames := make([]profile.Caller, b.count(3))
		if len(frames) == 0 {
			b.fail(errShort)
			return
		}
		for j := range frames {
			frames[j] = profile.Caller{Name: entry(&b.cursor, b.names), Line: b.line()}
			b.spend(uint64(len(frames[j].Name)))
		}
		b.contexts[i] = frames
	}
}

// spend counts bytes that the file expands to against the limit.
func (b *binaryReader) spend(size uint64) {
	if size > b.room {
		b.fail(feedback.ErrTooLarge)
		return
	}
	b.room -= size
}

// identity reads the name and callers of a top-level function.
func (b *binaryReader) identity(function *profile.Function) {
	if b.result.ContextSensitive && b.contexts != nil {
		if frames := entry(&b.cursor, b.contexts); len(frames) > 0 {
			last := len(frames) - 1
			b.spend(uint64(last) * 32)
			function.Name, function.Callers = frames[last].Name, append([]profile.Caller(nil), frames[:last]...)
		}
		return
	}
	function.Name = entry(&b.cursor, b.names)
	if isContext(function.Name) { // the plain form, and LLVM before 14, spell contexts out
		b.spend(uint64(len(function.Name)))
		if callers, name, ok := parseContext(function.Name); ok {
			function.Callers, function.Name, b.result.ContextSensitive = callers, name, true
		}
	}
}

func (b *binaryReader) topLevel() {
	for b.more() {
		function := &b.functions.take(1)[0]
		function.Head = b.number()
		b.identity(function)
		b.body(function, 1)
		b.result.Functions = append(b.result.Functions, function)
	}
}

func (b *binaryReader) body(function *profile.Function, depth int) {
	if depth > feedback.MaxDepth {
		b.fail(feedback.ErrTooDeep)
	}
	function.Total = b.number()
	function.Body = b.lines.take(b.count(4))
	for i := range function.Body {
		line := &function.Body[i]
		line.Line, line.Count = b.line(), b.number()
		line.Targets = b.targets.take(b.count(2))
		for j := range line.Targets {
			line.Targets[j] = profile.CallTarget{Name: entry(&b.cursor, b.names), Count: b.number()}
		}
	}
	const callSize = 6
	calls := b.count(callSize)
	b.promised += calls
	if b.promised*callSize > len(b.data)-b.at {
		b.fail(errShort)
		return
	}
	function.Inlined = b.calls.take(calls)
	for i := range function.Inlined {
		b.promised--
		call := &function.Inlined[i]
		call.Line, call.Callee = b.line(), &b.functions.take(1)[0]
		call.Callee.Name = entry(&b.cursor, b.names)
		b.body(call.Callee, depth+1)
	}
	if b.vtables {
		b.skipVTables()
	}
}

// skipVTables passes the types that were seen at each virtual call.
func (b *binaryReader) skipVTables() {
	for range b.count(3) {
		b.line()
		for range b.count(2) {
			entry(&b.cursor, b.names)
			b.number()
		}
	}
}
