package dwarf

// An entry is a debugging information entry, with the attributes that matter here.
type entry struct {
	tag    uint16
	values [attributeCount]value
}

// nextAbbrev starts an entry. It returns nil at the end of a list of children,
// and on failure.
func (u *unit) nextAbbrev(c *cursor) *abbrev {
	code := c.uleb()
	if code == 0 {
		return nil
	}
	a := u.abbrevs.find(code)
	if a == nil {
		c.fail()
	}
	return a
}

// entryAt reads the entry at an offset in the section, and reports whether there is one.
func (u *unit) entryAt(offset uint64, e *entry) bool {
	c := u.file.data.cursor(u.info, offset)
	a := u.nextAbbrev(&c)
	if a == nil || offset < uint64(u.first) {
		return false
	}
	u.readEntry(&c, a, e)
	return !c.failed
}

func (u *unit) readEntry(c *cursor, a *abbrev, e *entry) {
	*e = entry{tag: a.tag}
	for _, f := range a.fields {
		switch f.size {
		case variable:
			e.values[f.attribute] = c.value(f.form, u.encoding)
		case 0:
			e.values[f.attribute] = value{form: f.form, number: uint64(f.constant)}
		default:
			e.values[f.attribute] = value{form: f.form, number: c.uint(int(f.size))}
		}
	}
}

func (u *unit) skipEntry(c *cursor, a *abbrev) {
	if a.size == variable {
		u.skipFields(c, a.fields)
	} else {
		c.skip(uint64(a.size))
	}
}

func (u *unit) skipFields(c *cursor, fields []field) {
	var pending uint64
	for _, f := range fields {
		if f.size != variable {
			pending += uint64(f.size)
			continue
		}
		c.skip(pending)
		pending = 0
		c.value(f.form, u.encoding)
	}
	c.skip(pending)
}

// jumpToSibling steps over an entry and its children, if it says where they end.
func (u *unit) jumpToSibling(c *cursor, a *abbrev) bool {
	if a.sibling < 0 {
		return false
	}
	ahead := *c
	u.skipFields(&ahead, a.fields[:a.sibling])
	owner, offset := u.follow(ahead.value(a.fields[a.sibling].form, u.encoding))
	if owner != u || offset < uint64(ahead.pos) || offset > uint64(len(u.info)) {
		return false
	}
	c.pos = int(offset)
	return true
}

// A declaration is what the source says about a function.
type declaration struct {
	name, file string
	line       int
	// unit is file, if the function has internal linkage.
	unit string
}

// maxReferences bounds a chain of origins and specifications, which may loop.
const maxReferences = 16

// declaration gathers a function's attributes along its chain of references.
// The nearest of each wins, as in LLVM.
func (u *unit) declaration(offset int) *declaration {
	var (
		d                 declaration
		e                 entry
		name, linkageName []byte
		global            = u.hasQualifiedNames()
	)
	data, at := u.file.data, uint64(offset)
	for hops := 0; u != nil && hops < maxReferences && u.entryAt(at, &e); hops++ {
		if linkageName == nil {
			linkageName = u.text(e.values[atLinkageName])
		}
		if name == nil && linkageName == nil {
			name = u.text(e.values[atName])
		}
		if file := e.values[atDeclFile]; d.file == "" && file.present() {
			d.file = u.lineTable().path(file.number)
		}
		if d.line == 0 {
			d.line = int(uint32(e.values[atDeclLine].number))
		}
		global = global || e.values[atExternal].number != 0
		next := e.values[atAbstractOrigin]
		if !next.present() {
			next = e.values[atSpecification]
		}
		u, at = u.follow(next)
	}
	if len(linkageName) > 0 {
		name = linkageName
	}
	d.name = data.intern(name)
	if !global {
		d.unit = d.file
	}
	return &d
}
