package words

import "testing"

func TestPhrases(t *testing.T) {
	for _, c := range [][2]string{
		{Number(999), "999"},
		{Number(-123456), "-123,456"},
		{Number(uint64(1234567)), "1,234,567"},
		{Count(1, "binary"), "1 binary"},
		{Count(2, "binary"), "2 binaries"},
		{Count(2000, "branch"), "2,000 branches"},
		{Count(0, "sample"), "0 samples"},
		{Percent(0.25), "25%"},
		{Percent(0.0001), "<0.1%"},
		{Percent(0.9999), ">99.9%"},
		{List([]string{"a"}, 3), "a"},
		{List([]string{"a", "b", "c"}, 3), "a, b and c"},
		{List([]string{"a", "b", "c", "d"}, 2), "a, b and 2 more"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
