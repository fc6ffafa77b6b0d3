package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/proflens/proflens/internal/testing/golden"
	"github.com/proflens/proflens/internal/testing/release"
	"github.com/proflens/proflens/internal/testing/testenv"
)

// Keys are gathered over all of a command's cases, because correcting one result may empty a list.
func TestPromiseNoJSONKeyIsLost(t *testing.T) {
	release.ForEach(t, func(t *testing.T, r release.Release) {
		inputs := golden.Inputs(t)
		released, today := keysOfCases(t, r.Binary(t), inputs), keysOfCases(t, testenv.Tool(t, "proflens"), inputs)
		if len(released) == 0 {
			t.Fatal("the release wrote no JSON")
		}
		for _, key := range slices.Sorted(maps.Keys(released)) {
			if !today[key] {
				t.Errorf("lost: %s", key)
			}
		}
	})
}

// keysOfCases returns the keys that a program writes, such as "top.rows[].share", each also with its type.
func keysOfCases(t *testing.T, program, inputs string) map[string]bool {
	keys := map[string]bool{}
	for _, c := range golden.Cases(t) {
		if !slices.Contains(c.Formats, "json") {
			continue
		}
		got := c.Run(t, program, inputs, "json")
		for _, text := range []string{got.Stdout, got.Stderr, got.File} {
			var result any
			// On stderr it follows the warnings.
			if start := strings.Index("\n"+text, "\n{"); start >= 0 &&
				json.NewDecoder(strings.NewReader(text[start:])).Decode(&result) == nil {
				addKeys(keys, path.Dir(c.Name), result)
			}
		}
	}
	return keys
}

func addKeys(keys map[string]bool, key string, value any) {
	keys[key] = true
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for name, member := range value {
			addKeys(keys, key+"."+name, member)
		}
	case []any:
		for _, element := range value {
			addKeys(keys, key+"[]", element)
		}
	default:
		keys[fmt.Sprintf("%s as a %T", key, value)] = true
	}
}
