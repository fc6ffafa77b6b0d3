package cause

import "encoding/json"

// Heat is what a compiler makes of a function's counts in a profile. It is
// empty, and null in JSON, where that is unknown.
type Heat string

// The degrees of heat.
const (
	Hot    Heat = "hot"
	Warm   Heat = "warm"
	Cold   Heat = "cold"
	Absent Heat = "absent"
)

// MarshalJSON writes an unknown heat as null.
func (h Heat) MarshalJSON() ([]byte, error) {
	if h == "" {
		return []byte("null"), nil
	}
	return json.Marshal(string(h))
}
