// Package feedbacktest gives tests compiler profiles, and ways to look at them.
package feedbacktest

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/proflens/proflens/internal/feedback"
	"github.com/proflens/proflens/internal/testing/testenv"
	"github.com/proflens/proflens/profile"
)

// Random returns a normalized profile with the flags of kind. A function's
// total is the sum of its lines.
func Random(seed uint64, kind profile.Feedback) *profile.Feedback {
	g := generator{rand.New(rand.NewPCG(seed, 0)), &kind}
	for range 1 + g.IntN(12) {
		function := g.function(0)
		function.Head = g.count()
		for kind.ContextSensitive && g.IntN(3) > 0 {
			function.Callers = append(function.Callers, profile.Caller{Name: g.name(), Line: g.line()})
		}
		kind.Functions = append(kind.Functions, function)
	}
	feedback.Normalize(&kind)
	kind.Functions = feedback.Hottest(kind.Functions)
	return &kind
}

type generator struct {
	*rand.Rand
	kind *profile.Feedback
}

func (g generator) name() string {
	forms := []string{"f%d", "_ZN2ns1gILi%dEEEvv", "ns::h<int, %d>"}
	if g.kind.ContextSensitive {
		forms = forms[:2] // LLVM ends a name in a context at its first colon
	}
	return fmt.Sprintf(forms[g.IntN(len(forms))], g.IntN(3))
}

func (g generator) count() uint64 { return g.Uint64N(1 << g.IntN(40)) }

func (g generator) line() profile.Line {
	return profile.Line{Offset: []uint32{0, 1, 2, 300, 65535}[g.IntN(5)], Discriminator: []uint32{0, 0, 1, 514}[g.IntN(4)]}
}

func (g generator) function(depth int) *profile.Function {
	function := &profile.Function{Name: g.name()}
	if g.kind.Probes {
		function.Checksum = uint64(len(function.Name)) << 40
	}
	if g.kind.PreInlined {
		function.Attributes = 2
	}
	for range 1 + g.IntN(5) {
		line := profile.LineCount{Line: g.line(), Count: 1 + g.count()}
		for g.IntN(3) == 0 {
			line.Targets = append(line.Targets, profile.CallTarget{Name: g.name(), Count: g.count()})
		}
		function.Body = append(function.Body, line)
	}
	for depth < 4 && !g.kind.ContextSensitive && g.IntN(2) == 0 {
		function.Inlined = append(function.Inlined, profile.InlinedCall{Line: g.line(), Callee: g.function(depth + 1)})
	}
	function.Total = feedback.LineSum(function)
	return function
}

// Expected returns the rows of a corpus folder's expected.tsv, by column name.
func Expected(t testing.TB, folder string) (rows []map[string]string) {
	t.Helper()
	file, err := os.Open(testenv.Shared(t, "corpus", folder, "expected.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	table := csv.NewReader(file)
	table.Comma, table.FieldsPerRecord = '\t', -1
	records, err := table.ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, value := range record {
			row[records[0][i]] = value
		}
		rows = append(rows, row)
	}
	return rows
}

// ReadFile returns a file's content.
func ReadFile(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// ByFunction adds up an event's values by the function of each sample's address.
func ByFunction(p *profile.Profile, event int) map[string]int64 {
	values := map[string]int64{}
	for _, sample := range p.Samples {
		if sample.Event != event {
			continue
		}
		name := ""
		if symbol := p.Locations[sample.Stack[0]].Symbol; symbol != nil {
			name = symbol.Name
		}
		values[name] += sample.Value
	}
	return values
}
