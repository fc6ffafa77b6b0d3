package elffile

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
)

const (
	archiveMagic = "!<arch>\n"
	thinMagic    = "!<thin>\n"
	headerSize   = 60
)

// A Member is a file in an archive.
type Member struct {
	Name string
	// Data is nil in a thin archive, where Name is a path from the archive's folder.
	Data []byte
}

// IsArchive reports whether a file is what ar writes.
func IsArchive(data []byte) bool {
	return bytes.HasPrefix(data, []byte(archiveMagic)) || bytes.HasPrefix(data, []byte(thinMagic))
}

// Members lists an archive in GNU's or BSD's format, without its indexes.
func Members(data []byte) ([]Member, error) {
	thin := bytes.HasPrefix(data, []byte(thinMagic))
	var members []Member
	var longNames []byte
	for at := len(archiveMagic); at < len(data); at += at % 2 {
		if len(data)-at < headerSize || string(data[at+headerSize-2:at+headerSize]) != "`\n" {
			return nil, fmt.Errorf("damaged or truncated archive: no header at offset %d", at)
		}
		name := strings.TrimRight(string(data[at:at+16]), " ")
		size, err := strconv.ParseUint(strings.TrimSpace(string(data[at+48:at+58])), 10, 63)
		isIndex := name == "/" || name == "//" || name == "/SYM64/"
		at += headerSize
		if thin && !isIndex {
			members = append(members, Member{Name: memberName(name, longNames)})
			continue
		}
		if err != nil || size > uint64(len(data)-at) {
			return nil, fmt.Errorf("damaged or truncated archive: the member at offset %d does not fit", at-headerSize)
		}
		body := data[at : at+int(size)]
		at += int(size)
		if name == "//" {
			longNames = body
		}
		// BSD puts a long name before the contents.
		digits, isBSD := strings.CutPrefix(name, "#1/")
		if length, err := strconv.Atoi(digits); isBSD && err == nil && length >= 0 && length <= len(body) {
			name, body = string(bytes.TrimRight(body[:length], "\x00")), body[length:]
		}
		if !isIndex && !strings.HasPrefix(name, "__.SYMDEF") {
			members = append(members, Member{memberName(name, longNames), body})
		}
	}
	return members, nil
}

func memberName(name string, longNames []byte) string {
	const maxPath = 4096
	if digits, isLong := strings.CutPrefix(name, "/"); isLong {
		if at, err := strconv.Atoi(strings.TrimRight(digits, " /")); err == nil && at >= 0 && at < len(longNames) {
			line, _, _ := bytes.Cut(longNames[at:min(at+maxPath, len(longNames))], []byte("\n"))
			name = string(line)
		}
	}
	return strings.TrimSuffix(name, "/")
}
