package llvm

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"github.com/proflens/proflens/internal/warn"
	"github.com/proflens/proflens/profile"
)

func extensible(version uint64, sections ...section) []byte {
	file := binary.LittleEndian.AppendUint64(appendNumbers(nil, magic|extForm, version), uint64(len(sections)))
	offset := len(file) + len(sections)*sectionEntrySize
	var contents []byte
	for _, s := range sections {
		for _, field := range []uint64{s.kind, s.flags, uint64(offset + len(contents)), uint64(len(s.data))} {
			file = binary.LittleEndian.AppendUint64(file, field)
		}
		contents = append(contents, s.data...)
	}
	return append(file, contents...)
}

func TestANewerProfileIsReadAsFarAsItCanBe(t *testing.T) {
	names, body := section{nameSection, 0, []byte("\x01f\x00")}, section{functionSection, 0, []byte{1, 0, 9, 1, 1, 0, 9, 0, 0}}
	withVTable := section{functionSection, 0, slices.Concat(body.data, []byte{1, 1, 0, 1, 0, 4})}
	searchable := section{nameSection, hashedFlag | fixedLengthFlag | eytzingerFlag, []byte{0, 1, 0, 7, 0, 0, 0, 0, 0, 0, 0}}
	for name, c := range map[string]struct {
		file  []byte
		whole bool
	}{
		"version":         {file: extensible(version+1, names, body)},
		"flag":            {file: extensible(version, names, section{functionSection, 1 << 50, body.data})},
		"section":         {file: extensible(version, names, body, section{9, 0, []byte{1}})},
		"hashed symbols":  {file: extensible(version, names, body, section{symbolSection, hashedSymbolsFlag, []byte{1, 2, 3}})},
		"vtables":         {file: extensible(version, section{summarySection, vtableFlag, []byte{0}}, names, withVTable)},
		"searchable MD5s": {file: extensible(version, searchable, body), whole: true},
	} {
		p, err := Read(bytes.NewReader(c.file), profile.ReadOptions{})
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if len(p.Samples) != 1 || p.Samples[0].Value != 9 || warn.NewerProfile.In(p.Diagnostics) == c.whole {
			t.Errorf("%s: %v, %v", name, p.Samples, p.Diagnostics)
		}
	}
	_, _, err := ReadFeedback(bytes.NewReader(extensible(version, section{nameSection, 1 << 50, []byte{200, 1}}, body)))
	if err == nil || !strings.Contains(err.Error(), "newer LLVM") || strings.Contains(err.Error(), "corrupt") {
		t.Errorf("names in an unknown layout: %v", err)
	}
}
