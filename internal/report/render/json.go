package render

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"

	"github.com/proflens/proflens/diagnostic"
)

// Schema is the version of every JSON result. Keys are added, never changed.
const Schema = 1

// writeJSON writes the result's keys between "schema" and "diagnostics".
func writeJSON(w io.Writer, report Report) error {
	result, err := marshal(report.Result)
	if err != nil {
		return err
	}
	trailer, err := marshal(map[string]any{
		"diagnostics": append(diagnostic.List{}, report.Diagnostics...),
		"warnings":    append([]string{}, report.Diagnostics.Messages()...),
	})
	if err != nil {
		return err
	}
	keys := bytes.TrimSuffix(bytes.TrimPrefix(result, []byte("{")), []byte("}"))
	if len(keys) > 0 {
		keys = append(keys, ',')
	}
	var out bytes.Buffer
	if err := json.Indent(&out, fmt.Appendf(nil, "{\"schema\":%d,%s%s\n", Schema, keys, trailer[1:]), "", "  "); err != nil {
		return err
	}
	_, err = out.WriteTo(w)
	return err
}

// marshal leaves the angle brackets of C++ names readable.
func marshal(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(out.Bytes()), err
}
