package feedback

import (
	"fmt"
	"io"
)

// MaxSize limits a profile that is read whole, after decompression.
const MaxSize = 1 << 30

// ErrTooLarge is the error for a profile past MaxSize.
var ErrTooLarge = fmt.Errorf("the profile is larger than the limit of %d GiB, uncompressed", MaxSize>>30)

// ReadAll reads a profile of up to MaxSize bytes.
func ReadAll(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxSize {
		return nil, ErrTooLarge
	}
	return data, nil
}
