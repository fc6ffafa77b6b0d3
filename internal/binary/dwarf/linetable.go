package dwarf

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/proflens/proflens/internal/binary/lazy"
	"github.com/proflens/proflens/internal/warn"
)

// A lineTable is the header of a line number program. One that is absent or
// damaged has no files and no rows.
type lineTable struct {
	unit *unit
	encoding
	// code stands at the first opcode.
	code cursor

	instructionSize       uint64
	lineBase              int8
	lineRange, opcodeBase uint8
	operandCounts         []byte

	directories, files []pathEntry
	paths              []atomic.Pointer[string]
	rows               lazy.Value[*lineProgram]
}

// A pathEntry is a file or a directory. Few are ever asked for, so the name
// stays unresolved.
type pathEntry struct {
	name      value
	directory uint64
}

type lineKey struct {
	offset  uint64
	compDir string
}

func (u *unit) lineTable() *lineTable {
	u = u.linked()
	return u.lines.Get(func() *lineTable {
		offset := u.root.values[atStmtList]
		if !offset.present() {
			return &lineTable{unit: u}
		}
		return u.file.lineTables.Get(lineKey{offset.number, u.rootText(atCompDir)}, func() *lineTable {
			t := &lineTable{unit: u}
			if err := t.readHeader(offset.number); err != nil {
				t.reject(err)
				return &lineTable{unit: u}
			}
			return t
		})
	})
}

func (t *lineTable) reject(err error) {
	t.unit.file.data.faults.Add(warn.DamagedLineTable.New(t.unit, err))
}

var errCutShort = errors.New("it is cut short")

func (t *lineTable) readHeader(offset uint64) error {
	data := t.unit.file.data
	whole := data.cursor(t.unit.file.line(), offset)
	c, offsetSize := whole.contribution()
	t.encoding = encoding{version: int(c.uint(2)), addressSize: t.unit.addressSize, offsetSize: offsetSize}
	if c.failed {
		return errCutShort
	}
	if t.version < 2 || t.version > 5 {
		return fmt.Errorf("it has version %d", t.version)
	}
	if t.version >= 5 {
		c.skip(2) // the sizes of an address and a segment selector
	}
	headerLength := c.uint(offsetSize)
	t.code = c
	if t.code.skip(headerLength); t.code.failed || !data.spend(int(headerLength)) {
		return errCutShort
	}
	c.data = c.data[:t.code.pos]
	t.instructionSize = uint64(c.byte())
	if t.version >= 4 {
		c.skip(1) // operations in a VLIW instruction
	}
	c.skip(1) // default_is_stmt
	t.lineBase, t.lineRange, t.opcodeBase = int8(c.byte()), c.byte(), c.byte()
	if t.lineRange == 0 || t.opcodeBase == 0 || t.instructionSize == 0 {
		return errors.New("its header is unsound")
	}
	t.operandCounts = c.data[c.pos:]
	c.skip(uint64(t.opcodeBase - 1))
	if t.version >= 5 {
		t.directories = t.readDescribedPaths(&c)
		t.files = t.readDescribedPaths(&c)
	} else {
		t.directories = readPlainPaths(&c, false)
		t.files = readPlainPaths(&c, true)
	}
	if c.failed {
		return errors.New("its list of files is unsound")
	}
	t.paths = make([]atomic.Pointer[string], len(t.files))
	return nil
}

// readPlainPaths reads a list of DWARF 2 to 4, which counts from 1.
func readPlainPaths(c *cursor, files bool) []pathEntry {
	entries := []pathEntry{{}}
	for {
		next := pathEntry{name: value{form: formString, number: uint64(c.pos)}}
		if len(c.text()) == 0 {
			return entries
		}
		if files {
			next.directory = c.uleb()
			c.uleb() // time
			c.uleb() // size
		}
		entries = append(entries, next)
	}
}

// readDescribedPaths reads a list of DWARF 5, which starts with its own layout.
func (t *lineTable) readDescribedPaths(c *cursor) []pathEntry {
	const contentPath, contentDirectory = 1, 2
	type column struct {
		content uint64
		form    form
	}
	columns := make([]column, c.byte())
	for i := range columns {
		columns[i] = column{c.uleb(), form(c.uleb())}
	}
	count := c.uleb()
	if count > c.left() {
		c.fail()
		return nil
	}
	entries := make([]pathEntry, count)
	for i := range entries {
		for _, column := range columns {
			switch v := c.value(column.form, t.encoding); column.content {
			case contentPath:
				entries[i].name = v
			case contentDirectory:
				entries[i].directory = v.number
			}
		}
	}
	return entries
}

// path returns a file's name, joined to its directories but not cleaned: ".."
// may follow a symbolic link.
func (t *lineTable) path(number uint64) string {
	if number >= uint64(len(t.files)) {
		return ""
	}
	if known := t.paths[number].Load(); known != nil {
		return *known
	}
	file := t.files[number]
	path := t.text(file.name)
	if path != "" {
		if file.directory < uint64(len(t.directories)) {
			path = under(t.text(t.directories[file.directory].name), path)
		}
		// In DWARF 5, directory 0 is itself the compilation directory.
		if t.version < 5 || file.directory != 0 {
			path = under(t.unit.rootText(atCompDir), path)
		}
		path = t.unit.file.data.intern([]byte(path))
	}
	t.paths[number].Store(&path)
	return path
}

// maxPath is four times Linux's limit.
const maxPath = 16 << 10

func (t *lineTable) text(v value) string {
	if v.form == formString {
		c := t.unit.file.data.cursor(t.code.data, v.number)
		return string(c.text())
	}
	return string(t.unit.text(v))
}

// under puts a relative path in a directory.
func under(directory, path string) string {
	onWindowsDrive := len(path) > 2 && path[1] == ':' && (path[2] == '\\' || path[2] == '/')
	if directory == "" || len(directory) > maxPath || strings.HasPrefix(path, "/") || onWindowsDrive {
		return path
	}
	return strings.TrimSuffix(directory, "/") + "/" + path
}
