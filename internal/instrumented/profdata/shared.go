package profdata

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"io"
	"strings"

	"github.com/klauspost/compress/zlib"

	"github.com/proflens/proflens/internal/instrumented"
)

// The raw and the indexed form share the encodings in this file.

const nameSeparator = "\x01"

func padding(size uint64) uint64 { return -size & 7 }

func pad(out []byte, size int) []byte { return append(out, make([]byte, padding(uint64(size)))...) }

func appendWords(out []byte, words ...uint64) []byte {
	for _, word := range words {
		out = binary.LittleEndian.AppendUint64(out, word)
	}
	return out
}

// readValues reads a function's value profiles.
func readValues(c *instrumented.Cursor) (all []instrumented.Series) {
	c = c.Part(c.From(0).Number(4), 1)
	c.Take(4)
	for kinds := c.Number(4); kinds > 0 && c.Failure() == nil; kinds-- {
		series := instrumented.Series{Kind: uint32(c.Number(4))}
		if series.Kind >= valueKinds {
			c.Failf("there is no value profile of kind %d", series.Kind)
		}
		sizes := c.Take(c.Number(4))
		c.Take(padding(uint64(len(sizes))))
		for _, size := range sizes {
			var site instrumented.Site
			for ; size > 0 && c.Has(2, 8); size-- {
				site.Values = append(site.Values, instrumented.Value{Value: c.Number(8), Count: c.Number(8)})
			}
			series.Sites = append(series.Sites, site)
		}
		if len(sizes) > 0 {
			all = append(all, series)
		}
	}
	return all
}

func appendValues(out []byte, all []instrumented.Series) []byte {
	start := len(out)
	out = appendWords(out, uint64(len(all))<<32)
	for _, series := range all {
		out = appendWords(out, uint64(series.Kind)|uint64(len(series.Sites))<<32)
		for _, site := range series.Sites {
			out = append(out, byte(min(len(site.Values), MostValues)))
		}
		out = pad(out, len(series.Sites))
		for _, site := range series.Sites {
			for _, v := range site.Commonest(MostValues) {
				out = appendWords(out, v.Value, v.Count)
			}
		}
	}
	binary.LittleEndian.PutUint32(out[start:], uint32(len(out)-start))
	return out
}

// readNames reads runs of names, each of which may be compressed.
func readNames(c *instrumented.Cursor) (names []string) {
	room := 32<<20 + 100*uint64(len(c.Data))
	for c.More() {
		if c.Data[0] == 0 { // the linker's padding
			c.Take(1)
			continue
		}
		size, packed := c.Unsigned(), c.Unsigned()
		if c.Err != nil || size > room {
			c.Failf("the names are corrupt, or larger than the limit of 32 MiB plus 100 times their size in the file")
			break
		}
		room -= size
		if packed == 0 {
			names = append(names, strings.Split(string(c.Take(size)), nameSeparator)...)
			continue
		}
		var text []byte
		stream, err := zlib.NewReader(bytes.NewReader(c.Take(packed)))
		if err == nil {
			text, err = io.ReadAll(io.LimitReader(stream, int64(size)+1))
		}
		if err != nil || uint64(len(text)) != size {
			c.Failf("the compressed names are corrupt")
		}
		names = append(names, strings.Split(string(text), nameSeparator)...)
	}
	return names
}

func packNames(names []string) []byte {
	if len(names) == 0 {
		return nil
	}
	text := strings.Join(names, nameSeparator)
	return append(append(binary.AppendUvarint(nil, uint64(len(text))), 0), text...)
}

func readBuildIDs(c *instrumented.Cursor) (ids []string) {
	for c.More() {
		id := c.Take(c.Number(8))
		c.Take(padding(uint64(len(id))))
		ids = append(ids, hex.EncodeToString(id))
	}
	return ids
}

func packBuildIDs(ids []string) (out []byte) {
	for _, text := range ids {
		id, _ := hex.DecodeString(text) // readBuildIDs encoded it
		out = pad(append(appendWords(out, uint64(len(id))), id...), len(id))
	}
	return out
}
