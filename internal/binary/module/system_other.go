//go:build !linux

package module

import (
	"io/fs"

	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/profile"
)

// A recording is from Linux, so nothing here can be the inode or the kernel that it names.

func statusOf(fs.FileInfo) status { return status{} }

func deepStatusOf(string) deepStatus { return deepStatus{} }

func mappedID([]byte) profile.FileID { return profile.FileID{} }

func ownVDSO() *elffile.File { return nil }
