package perfdata

import (
	"encoding/hex"
	"math"

	"github.com/proflens/proflens/internal/perf/perfevent"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/internal/addrspace"
)

// visitSideband takes in a record of the kernel's that is no sample.
func (r *reader) visitSideband(t perfevent.Type, format *perfevent.Format, record []byte) error {
	switch t {
	case perfevent.TypeMmap, perfevent.TypeMmap2:
		m, err := format.DecodeMmap(record)
		r.schedule(format, m.Origin, func() { r.applyMmap(&m) })
		return err
	case perfevent.TypeComm:
		c, err := format.DecodeComm(record)
		r.schedule(format, c.Origin, func() {
			if c.Exec {
				r.tracker.Exec(c.PID)
			}
			r.tracker.Thread(c.PID, c.TID).Comm = c.Name
		})
		return err
	case perfevent.TypeFork:
		f, err := format.DecodeTask(record)
		r.schedule(format, f.Origin, func() {
			r.tracker.Fork(f.PID, f.TID, f.ParentPID, f.ParentTID, f.Misc&perfevent.MiscForkExec == 0)
		})
		return err
	case perfevent.TypeKsymbol:
		k, err := format.DecodeKsymbol(record)
		if !k.Removed {
			m := &profile.Mapping{Path: k.Name, Start: k.Start, End: k.Start + uint64(k.Length), PID: -1, Kernel: true}
			r.generated[m] = true
			r.schedule(format, k.Origin, func() { r.tracker.Map(m, addrspace.Access{}) })
		}
		return err
	case perfevent.TypeLost, perfevent.TypeLostSamples:
		return r.countLost(format, record)
	case perfevent.TypeThrottle:
		r.throttled++
	}
	// An exit changes nothing: the kernel goes on sampling a thread as it dies.
	return nil
}

func (r *reader) schedule(format *perfevent.Format, origin perfevent.Origin, apply func()) {
	r.queue.pushChange(origin.Time, func() {
		r.tracker.Unordered, r.current.thread = !timed(format), nil
		r.contexts.forget()
		apply()
	})
	if !timed(format) {
		r.queue.drain()
	}
}

func (r *reader) applyMmap(record *perfevent.Mmap) {
	const protWrite, protExec = 2, 4
	mode := record.Misc & perfevent.MiscModeMask
	if mode >= perfevent.MiscGuestKernel {
		return
	}
	m := &profile.Mapping{Path: record.Path, Start: record.Start, End: record.Start + record.Length, Offset: record.Offset,
		PID: int(record.PID), Kernel: mode == perfevent.MiscKernel, File: profile.FileID(record.File),
		BuildID: hex.EncodeToString(record.BuildID), BuildIDAtMap: len(record.BuildID) > 0}
	if isInjected(m) {
		m.File.Generation = 0
	}
	access := addrspace.Access{Writable: record.Prot&protWrite != 0,
		Data: record.Misc&perfevent.MiscMmapData != 0 || record.Prot != 0 && record.Prot&protExec == 0}
	time := record.Origin.Time
	if r.tracker.Map(m, access) && time != 0 && time < r.queue.countedTo {
		r.late++
	}
	if !m.Anonymous() {
		r.mappedAt[m] = time
	}
	r.mapsTimedOut = r.mapsTimedOut || record.Misc&perfevent.MiscMapsTimeout != 0
}

func (r *reader) countLost(format *perfevent.Format, record []byte) error {
	const miscFiltered = 1 << 15 // dropped on purpose, by the user's BPF filter
	lost, err := format.DecodeLost(record)
	count := int64(min(lost.Count, math.MaxInt32))
	switch header := r.file.Order.Header(record); {
	case header.Type == perfevent.TypeLost:
		r.lostRecords += count
	case header.Misc&miscFiltered != 0:
	case format.Attr.ReadFormat&perfevent.ReadLost != 0 && lost.Origin.Time == 0:
		r.lostTotals += count
	default:
		r.lostInHardware += count
	}
	return err
}
