package textin

import (
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"
)

func TestSavedFormsReadAlike(t *testing.T) {
	const clean = "first line\n\nnaïve 3\n"
	utf16 := func(order unicode.Endianness, mark unicode.BOMPolicy) string {
		text, _ := unicode.UTF16(order, mark).NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
		return text
	}
	for name, text := range map[string]string{
		"clean":           clean,
		"no last newline": strings.TrimSuffix(clean, "\n"),
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"CRCRLF":          strings.ReplaceAll(clean, "\n", "\r\r\n"),
		"CR":              strings.ReplaceAll(clean, "\n", "\r"),
		"BOM":             "\ufeff" + clean,
		"colour":          strings.Replace(clean, "first", "\x1b[1;31mfirst\x1b[m\x1b[K", 1),
		"UTF-16LE":        utf16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE":        utf16(unicode.BigEndian, unicode.UseBOM),
	} {
		var got []string
		lines := NewScanner(iotest.OneByteReader(strings.NewReader(text)))
		for lines.Scan() {
			got = append(got, lines.Text())
		}
		if !slices.Equal(got, []string{"first line", "", "naïve 3"}) || lines.Err() != nil {
			t.Errorf("%s: got %q, %v", name, got, lines.Err())
		}
	}
}

func TestOverlongLineIsRefused(t *testing.T) {
	lines := NewScanner(strings.NewReader("short\n" + strings.Repeat("x", MaxLine+1)))
	for lines.Scan() {
		if lines.Number() > 1 {
			t.Fatal("accepted the long line")
		}
	}
	if err := lines.Err(); err == nil || !strings.Contains(err.Error(), "line 2") {
		t.Errorf("got %v", err)
	}
}
