package perfevent

// MaxBuildID is the size of the longest build ID that a record holds.
const MaxBuildID = 20

// A FileID is a file's device and inode.
type FileID struct {
	Major, Minor      uint32
	Inode, Generation uint64
}

// An Mmap record says that a process mapped a file or anonymous memory.
type Mmap struct {
	Origin Origin
	// Misc is MiscUser, or MiscKernel with a PID of -1.
	Misc                  uint16
	PID, TID              int32
	Start, Length, Offset uint64
	// A record holds File or BuildID, never both. One of TypeMmap has neither,
	// nor Prot and Flags.
	File        FileID
	BuildID     []byte
	Prot, Flags uint32
	Path        string
}

// DecodeMmap decodes a record of TypeMmap or TypeMmap2. The result shares no
// memory with it.
func (f *Format) DecodeMmap(record []byte) (Mmap, error) {
	c, origin := f.open(record)
	if c.Short {
		return Mmap{}, ErrShort
	}
	header := f.order.Header(record)
	m := Mmap{Origin: origin, Misc: header.Misc, PID: int32(c.Uint32()), TID: int32(c.Uint32()),
		Start: c.Uint64(), Length: c.Uint64(), Offset: c.Uint64()}
	if header.Type == TypeMmap2 {
		if header.Misc&MiscMmapBuildID == 0 {
			m.File = FileID{Major: c.Uint32(), Minor: c.Uint32(), Inode: c.Uint64(), Generation: c.Uint64()}
		} else if id := c.Bytes(4 + MaxBuildID); id != nil {
			m.BuildID = append(m.BuildID, id[4:4+min(id[0], MaxBuildID)]...)
		}
		m.Prot, m.Flags = c.Uint32(), c.Uint32()
	}
	m.Path = CString(c.Rest)
	return m, c.err()
}

// AppendMmap appends a record of TypeMmap2. A BuildID displaces File.
func (f *Format) AppendMmap(b []byte, m *Mmap) []byte {
	start, misc := len(b), m.Misc&^MiscMmapBuildID
	if len(m.BuildID) > 0 {
		misc |= MiscMmapBuildID
	}
	b = AppendWords(BeginRecord(b, TypeMmap2, misc), pair(m.PID, m.TID), m.Start, m.Length, m.Offset)
	if len(m.BuildID) > 0 {
		var id [MaxBuildID]byte
		size := copy(id[:], m.BuildID)
		b = append(append32(b, uint32(size)), id[:]...)
	} else {
		b = AppendWords(append32(b, m.File.Major, m.File.Minor), m.File.Inode, m.File.Generation)
	}
	return f.finish(AppendString(append32(b, m.Prot, m.Flags), m.Path), start, m.Origin)
}

// A Comm record names a thread.
type Comm struct {
	Origin   Origin
	PID, TID int32
	Name     string
	// Exec is set when the name comes with a new program.
	Exec bool
}

// DecodeComm decodes a record of TypeComm.
func (f *Format) DecodeComm(record []byte) (Comm, error) {
	c, origin := f.open(record)
	comm := Comm{Origin: origin, PID: int32(c.Uint32()), TID: int32(c.Uint32())}
	comm.Name, comm.Exec = CString(c.Rest), !c.Short && f.order.Header(record).Misc&MiscCommExec != 0
	return comm, c.err()
}

// AppendComm appends a record of TypeComm.
func (f *Format) AppendComm(b []byte, c *Comm) []byte {
	start, misc := len(b), uint16(0)
	if c.Exec {
		misc = MiscCommExec
	}
	b = AppendWords(BeginRecord(b, TypeComm, misc), pair(c.PID, c.TID))
	return f.finish(AppendString(b, c.Name), start, c.Origin)
}

// A Task record says that a thread began (TypeFork) or ended (TypeExit).
type Task struct {
	Origin Origin
	// Misc has MiscForkExec when a fork is made up for a process that was
	// already running, which therefore has none of its parent's mappings.
	Misc                           uint16
	PID, ParentPID, TID, ParentTID int32
	Time                           uint64
}

// DecodeTask decodes a record of TypeFork or TypeExit.
func (f *Format) DecodeTask(record []byte) (Task, error) {
	c, origin := f.open(record)
	if c.Short {
		return Task{}, ErrShort
	}
	task := Task{Origin: origin, Misc: f.order.Header(record).Misc, PID: int32(c.Uint32()), ParentPID: int32(c.Uint32()),
		TID: int32(c.Uint32()), ParentTID: int32(c.Uint32()), Time: c.Uint64()}
	return task, c.err()
}

// AppendTask appends a record of TypeFork or TypeExit.
func (f *Format) AppendTask(b []byte, kind Type, t *Task) []byte {
	start := len(b)
	b = AppendWords(BeginRecord(b, kind, t.Misc), pair(t.PID, t.ParentPID), pair(t.TID, t.ParentTID), t.Time)
	return f.finish(b, start, t.Origin)
}

// A Lost record counts what the kernel dropped: records that found the buffer
// full (TypeLost), or samples that the hardware lost (TypeLostSamples).
type Lost struct {
	Origin Origin
	Count  uint64
}

// DecodeLost decodes a record of TypeLost or TypeLostSamples.
func (f *Format) DecodeLost(record []byte) (Lost, error) {
	c, origin := f.open(record)
	if !c.Short && f.order.Header(record).Type == TypeLost {
		c.Uint64() // the event's ID
	}
	lost := Lost{Origin: origin, Count: c.Uint64()}
	return lost, c.err()
}

// AppendLost appends a record of TypeLost.
func (f *Format) AppendLost(b []byte, l *Lost) []byte {
	start := len(b)
	return f.finish(AppendWords(BeginRecord(b, TypeLost, 0), l.Origin.ID, l.Count), start, l.Origin)
}

// A Ksymbol record says that the kernel made or removed a function, as for BPF.
type Ksymbol struct {
	Origin  Origin
	Start   uint64
	Length  uint32
	Removed bool
	Name    string
}

// DecodeKsymbol decodes a record of TypeKsymbol.
func (f *Format) DecodeKsymbol(record []byte) (Ksymbol, error) {
	c, origin := f.open(record)
	k := Ksymbol{Origin: origin, Start: c.Uint64(), Length: c.Uint32()}
	if kindAndFlags := c.Bytes(4); kindAndFlags != nil {
		k.Removed = f.order.Uint16(kindAndFlags[2:])&1 != 0
	}
	k.Name = CString(c.Rest)
	return k, c.err()
}
