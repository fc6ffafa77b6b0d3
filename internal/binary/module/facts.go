package module

import (
	"bytes"
	"strings"
	"sync"
	"time"

	"github.com/proflens/proflens/internal/binary/buildcache"
	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/profile"
)

// fileFacts are what a file is judged by. The costly ones are found on first use.
type fileFacts struct {
	status
	debugOnly   bool
	fingerprint func() string
	deep        func() deepStatus
}

// A status is what stat says. Unknown fields are zero.
type status struct {
	id      profile.FileID
	changed time.Time
	// shared is set for a file with several names.
	shared bool
}

// A deepStatus is what takes further system calls. Unknown fields are zero.
type deepStatus struct {
	generation uint64
	born       time.Time
}

func (f *Finder) factsOf(file *elffile.File) *fileFacts {
	return f.facts.Get(file, func() *fileFacts {
		facts := &fileFacts{debugOnly: file.DebugOnly()}
		if file.Info != nil {
			facts.status = statusOf(file.Info)
		}
		facts.deep = sync.OnceValue(func() deepStatus { return deepStatusOf(file.Path) })
		facts.fingerprint = sync.OnceValue(func() string {
			// A file that cannot be read matches no recording.
			sum, _ := buildcache.Fingerprint(bytes.NewReader(file.Bytes()), int64(len(file.Bytes())))
			return sum
		})
		return facts
	})
}

// hasInode reports whether a file is the inode that a recording names, and
// whether the device agrees too.
func (f *Finder) hasInode(file *elffile.File, want profile.FileID) (inode, device bool) {
	facts := f.factsOf(file)
	id := facts.id
	if want.Inode == 0 || id.Inode == 0 {
		return false, false
	}
	if id.Inode != want.Inode || id.Major != want.Major || id.Minor != want.Minor {
		// On overlayfs and Btrfs, a mapping's numbers are not those of stat.
		if mapped := f.mappedIDs.Get(file, func() profile.FileID { return mappedID(file.Bytes()) }); mapped.Inode == want.Inode {
			id = mapped
		}
	}
	if id.Inode != want.Inode {
		return false, false
	}
	// The generation tells apart the files that had one inode in turn.
	if generation := facts.deep().generation; generation != 0 && want.Generation != 0 && generation != want.Generation {
		return false, false
	}
	return true, id.Major == want.Major && id.Minor == want.Minor
}

// idKey is a build ID as any recording holds it: cut or padded to 20 bytes.
func idKey(buildID string) string {
	const digits = 40
	return (buildID + strings.Repeat("0", digits))[:digits]
}

func sameID(recorded, actual string) bool {
	return recorded != "" && actual != "" && (recorded == actual || len(recorded) <= len(idKey("")) && idKey(recorded) == idKey(actual))
}
