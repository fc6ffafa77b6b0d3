package feedback

import (
	"bytes"
	"fmt"
	"io"
)

// MaxSize limits a profile that is read whole, after decompression.
const MaxSize = 1 << 30

// ErrTooLarge is the error for a profile past MaxSize.
var ErrTooLarge = fmt.Errorf("the profile is larger than the limit of %d GiB, uncompressed", MaxSize>>30)

// ReadAll reads a profile of up to MaxSize bytes.
func ReadAll(r io.Reader) ([]byte, error) {
	var chunks [][]byte
	for size, next := 0, 1<<16; size <= MaxSize; next = min(2*next, 1<<24) {
		chunk := bytes.NewBuffer(make([]byte, 0, next+bytes.MinRead))
		n, err := chunk.ReadFrom(io.LimitReader(r, int64(next)))
		if err != nil {
			return nil, err
		}
		chunks = append(chunks, chunk.Bytes())
		if size += int(n); int(n) < next && size <= MaxSize {
			if len(chunks) == 1 {
				return chunks[0], nil
			}
			return bytes.Join(chunks, nil), nil
		}
	}
	return nil, ErrTooLarge
}
