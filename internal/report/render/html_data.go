package render

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzip"
)

// Numbers are written as compact JSON: whole ones exactly, others to seven
// digits, and NaN as null.
type Numbers []float64

// MarshalJSON implements json.Marshaler.
func (n Numbers) MarshalJSON() ([]byte, error) {
	out := []byte{'['}
	for i, value := range n {
		if i > 0 {
			out = append(out, ',')
		}
		switch {
		case math.IsNaN(value) || math.IsInf(value, 0):
			out = append(out, "null"...)
		case value == math.Trunc(value):
			out = strconv.AppendFloat(out, value, 'f', 0, 64)
		default:
			out = strconv.AppendFloat(out, value, 'g', 7, 64)
		}
	}
	return append(out, ']'), nil
}

// mostPlainData is the size above which data is compressed, to keep a large
// report small enough to attach.
const mostPlainData = 256 << 10

// data embeds a value for the script. It is encoded on another core, while the page goes on.
func (w *htmlWriter) data(value any) {
	script := new(string)
	w.parts = append(w.parts, new(w.String()), script)
	w.Reset()
	w.encoding.Go(func() (err error) {
		*script, err = scriptOf(value)
		return err
	})
}

// finish returns all that was written.
func (w *htmlWriter) finish() (string, error) {
	err := w.encoding.Wait()
	return strings.Join(append(each(w.parts, func(part *string) string { return *part }), w.String()), ""), err
}

// scriptOf relies on json.Marshal to escape '<', so that no name can end the element or open a comment in it.
func scriptOf(value any) (string, error) {
	encoded, err := json.Marshal(value)
	if len(encoded) <= mostPlainData {
		return fmt.Sprintf("<script type=\"application/json\">%s</script>\n", encoded), err
	}
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	_, err = zipper.Write(encoded)
	err = errors.Join(err, zipper.Close())
	return fmt.Sprintf("<script type=\"application/gzip\">%s</script>\n", base64.StdEncoding.EncodeToString(packed.Bytes())), err
}

// hiddenData embeds what the script needs, but does not draw where it stands.
func (w *htmlWriter) hiddenData(kind string, value any) {
	fmt.Fprintf(w, "<div data-draw=\"%s\" hidden>", kind)
	w.data(value)
	w.WriteString("</div>\n")
}
