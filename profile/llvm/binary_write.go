package llvm

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/proflens/proflens/internal/binary/symname"
	"github.com/proflens/proflens/internal/feedback"
	"github.com/proflens/proflens/profile"
)

// WriteBinary writes the extensible binary form, uncompressed, with a summary
// computed as LLVM computes it.
func WriteBinary(w io.Writer, f *profile.Feedback) error {
	b := binaryWriter{Feedback: f, functions: slices.Clone(f.Functions)}
	slices.SortFunc(b.functions, feedback.CompareContexts)
	names, err := b.nameTable()
	if err != nil {
		return err
	}
	bodies, offsets := b.bodies()
	sections := []section{b.summary(), names, b.contextTable(), offsets, bodies, b.symbols(), b.metadata()}

	header := binary.LittleEndian.AppendUint64(appendNumbers(nil, magic|extForm, version), uint64(len(sections)))
	offset := len(header) + len(sections)*sectionEntrySize
	for _, s := range sections {
		for _, field := range []uint64{s.kind, s.flags, uint64(offset), uint64(len(s.data))} {
			header = binary.LittleEndian.AppendUint64(header, field)
		}
		offset += len(s.data)
	}
	out := bufio.NewWriter(w)
	_, _ = out.Write(header) // Flush reports the error
	for _, s := range sections {
		_, _ = out.Write(s.data)
	}
	return out.Flush()
}

type section struct {
	kind, flags uint64
	data        []byte
}

type binaryWriter struct {
	*profile.Feedback
	functions []*profile.Function // in the order of their contexts
	index     map[string]uint64
}

func appendNumbers(data []byte, numbers ...uint64) []byte {
	for _, n := range numbers {
		data = binary.AppendUvarint(data, n)
	}
	return data
}

func appendLine(data []byte, line profile.Line) []byte {
	return appendNumbers(data, uint64(line.Offset), uint64(line.Discriminator))
}

func flagIf(set bool, flag uint64) uint64 {
	if set {
		return flag
	}
	return 0
}

func (b *binaryWriter) summary() section {
	s := feedback.Summarize(b.Feedback)
	data := appendNumbers(nil, s.Total, s.MaxCount, s.MaxHead, s.Counts, s.Functions, uint64(len(s.Cutoffs)))
	for _, cutoff := range s.Cutoffs {
		data = appendNumbers(data, cutoff.PerMillion, cutoff.MinCount, cutoff.Counts)
	}
	flags := flagIf(b.Partial, partialFlag) | flagIf(b.ContextSensitive, contextFlag) |
		flagIf(b.FlowSensitive, flowSensitiveFlag) | flagIf(b.PreInlined, preInlinedFlag)
	return section{summarySection, flags, data}
}

func (b *binaryWriter) nameTable() (section, error) {
	names := feedback.Names(b.Feedback)
	b.index = make(map[string]uint64, len(names))
	flags := flagIf(b.HashedNames, hashedFlag|fixedLengthFlag) | flagIf(b.UniqueNames, uniqueFlag)
	data := appendNumbers(nil, uint64(len(names)))
	for i, name := range names {
		b.index[name] = uint64(i)
		if b.HashedNames {
			hash, err := strconv.ParseUint(name, 10, 64)
			if err != nil {
				return section{}, fmt.Errorf("the name %q is no hash, unlike the profile's others", name)
			}
			data = binary.LittleEndian.AppendUint64(data, hash)
			continue
		}
		if strings.IndexByte(name, 0) >= 0 {
			return section{}, fmt.Errorf("the name %q has a zero byte", name)
		}
		flags |= flagIf(symname.IsUnique(name), uniqueFlag)
		data = append(append(data, name...), 0)
	}
	return section{nameSection, flags, data}, nil
}

func (b *binaryWriter) contextTable() section {
	if !b.ContextSensitive {
		return section{kind: contextSection, data: []byte{0}}
	}
	data := appendNumbers(nil, uint64(len(b.functions)))
	for _, function := range b.functions {
		data = appendNumbers(data, uint64(len(function.Callers)+1))
		for _, caller := range function.Callers {
			data = appendLine(appendNumbers(data, b.index[caller.Name]), caller.Line)
		}
		data = appendNumbers(data, b.index[function.Name], 0, 0)
	}
	return section{kind: contextSection, data: data}
}

// identity is how the file refers to the i-th function.
func (b *binaryWriter) identity(i int) uint64 {
	if b.ContextSensitive {
		return uint64(i)
	}
	return b.index[b.functions[i].Name]
}

func (b *binaryWriter) bodies() (bodies, offsets section) {
	bodies.kind = functionSection
	offsets = section{offsetSection, flagIf(b.ContextSensitive, orderedFlag), appendNumbers(nil, uint64(len(b.functions)))}
	for i, function := range b.functions {
		offsets.data = appendNumbers(offsets.data, b.identity(i), uint64(len(bodies.data)))
		bodies.data = b.appendBody(appendNumbers(bodies.data, function.Head, b.identity(i)), function)
	}
	return bodies, offsets
}

func (b *binaryWriter) appendBody(data []byte, function *profile.Function) []byte {
	data = appendNumbers(data, function.Total, uint64(len(function.Body)))
	for _, line := range function.Body {
		data = appendNumbers(appendLine(data, line.Line), line.Count, uint64(len(line.Targets)))
		for _, target := range line.Targets {
			data = appendNumbers(data, b.index[target.Name], target.Count)
		}
	}
	return b.appendCalls(data, function, b.appendBody)
}

func (b *binaryWriter) appendCalls(data []byte, function *profile.Function, appendCallee func([]byte, *profile.Function) []byte) []byte {
	data = appendNumbers(data, uint64(len(function.Inlined)))
	for _, call := range function.Inlined {
		data = appendCallee(appendNumbers(appendLine(data, call.Line), b.index[call.Callee.Name]), call.Callee)
	}
	return data
}

func (b *binaryWriter) symbols() section {
	var data []byte
	for _, name := range slices.Compact(slices.Sorted(slices.Values(b.Symbols))) {
		data = append(append(data, name...), 0)
	}
	return section{kind: symbolSection, data: data}
}

func (b *binaryWriter) hasAttributes() bool { return b.ContextSensitive || b.PreInlined }

func (b *binaryWriter) metadata() section {
	s := section{kind: metadataSection, flags: flagIf(b.Probes, probeFlag) | flagIf(b.hasAttributes(), attributeFlag)}
	if s.flags != 0 {
		for i, function := range b.functions {
			s.data = b.appendMetadata(appendNumbers(s.data, b.identity(i)), function)
		}
	}
	return s
}

func (b *binaryWriter) appendMetadata(data []byte, function *profile.Function) []byte {
	if b.Probes {
		data = appendNumbers(data, function.Checksum)
	}
	if b.hasAttributes() {
		data = appendNumbers(data, uint64(function.Attributes))
	}
	if b.ContextSensitive {
		return data
	}
	return b.appendCalls(data, function, b.appendMetadata)
}
