package perfdata_test

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"

	"github.com/proflens/proflens/internal/testing/testenv"
	"github.com/proflens/proflens/profile"
	"github.com/proflens/proflens/profile/perfdata"
)

func corpusFile(t testing.TB, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(testenv.Shared(t, "corpus", "perfdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func read(t testing.TB, content []byte, options profile.ReadOptions) *profile.Profile {
	t.Helper()
	p, err := perfdata.Read(bytes.NewReader(content), options)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// summarize returns the columns of expected.tsv, from samples to period_per_event.
func summarize(p *profile.Profile) []string {
	counts, periods, total := make([]int64, len(p.Events)), make([]int64, len(p.Events)), -p.SharedSamples
	for _, s := range p.Samples {
		counts[s.Event] += s.Count
		periods[s.Event] += s.Value
		total += s.Count
	}
	first := slices.IndexFunc(counts, func(n int64) bool { return n > 0 })
	byDSO, top, topSamples := map[string]int64{}, "", ""
	for _, s := range p.Samples {
		if dso := p.Locations[s.Stack[0]].Mapping.DSO(); s.Event == first {
			byDSO[dso] += s.Count
			if byDSO[dso] > byDSO[top] || byDSO[dso] == byDSO[top] && dso <= top {
				top, topSamples = dso, fmt.Sprint(byDSO[dso])
			}
		}
	}
	var names []string
	for _, event := range p.Events {
		names = append(names, event.Name)
	}
	list := func(values []int64) string {
		return strings.ReplaceAll(strings.Trim(fmt.Sprint(values), "[]"), " ", ";")
	}
	return []string{fmt.Sprint(total), strings.Join(names, ";"), list(counts), fmt.Sprint(p.BranchEntries), top, topSamples, list(periods)}
}

func TestCorpusAgreesWithPerf(t *testing.T) {
	for _, line := range strings.Split(strings.TrimSpace(string(corpusFile(t, "expected.tsv"))), "\n")[1:] {
		columns := strings.Split(line, "\t")
		t.Run(columns[0], func(t *testing.T) {
			content := corpusFile(t, columns[0])
			p := read(t, content, profile.ReadOptions{})
			got, want := summarize(p), columns[1:8]
			t.Log(p.Warnings)
			if want[0] == "" {
				// No perf reads this file, but one counts its records.
				got, want = got[:1], []string{"11"}
			} else {
				// perf adds these letters to the names that it makes up.
				loosely := strings.NewReplacer(":HGu", ":u", ":HG", "", ":uH", ":u")
				got[1], want[1] = loosely.Replace(got[1]), loosely.Replace(want[1])
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("-perf +ours:\n%s", diff)
			}
			piped, err := perfdata.Read(iotest.HalfReader(bytes.NewReader(content)), profile.ReadOptions{})
			if err != nil || !slices.Equal(summarize(piped), summarize(p)) || !slices.Equal(piped.Warnings, p.Warnings) {
				t.Errorf("it reads differently from a pipe: %v", err)
			}
		})
	}
}
