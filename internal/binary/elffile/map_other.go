//go:build !unix

package elffile

import (
	"errors"
	"os"
)

func mapFile(*os.File, int64) (data []byte, release func() error, err error) {
	return nil, nil, errors.ErrUnsupported
}
