package profile

import (
	"encoding/json"
	"slices"
	"testing"
)

func TestConfidenceSurvivesJSON(t *testing.T) {
	want, got := []Confidence{Exact, Unknown, Inferred}, []Confidence(nil)
	text, _ := json.Marshal(want)
	if err := json.Unmarshal(text, &got); err != nil || !slices.Equal(got, want) {
		t.Errorf("%s gave %v, %v", text, got, err)
	}
	if json.Unmarshal([]byte(`"sure"`), new(Confidence)) == nil {
		t.Error("an unknown name was accepted")
	}
}
