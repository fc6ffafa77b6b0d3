package witness

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/proflens/proflens/internal/testing/testenv"
)

func TestParseAnswer(t *testing.T) {
	for text, want := range map[string]*Answer{
		"   411c92 spin+0x2 (/a b/prog (deleted))": {Address: 0x411c92, Name: "spin", Offset: 2, Path: "/a b/prog (deleted)"},
		" 10 JS:*f (a+0x1) x.js:1+0x1f (/tmp/perf-1.map)": {Address: 0x10, Name: "JS:*f (a+0x1) x.js:1",
			Offset: 0x1f, Path: "/tmp/perf-1.map"},
		" 10 *ABS*+0x9f550@plt+0x0 (/lib+0x1/libc.so)": {Address: 0x10, Name: "*ABS*+0x9f550@plt", Path: "/lib+0x1/libc.so"},
		" ffffffff81000000 [unknown] ([unknown])":      {Address: 0xffffffff81000000, Path: "[unknown]"},
		"Warning: 3 lost (chunks)":                     nil,
	} {
		if diff := cmp.Diff(want, parseAnswer(text)); diff != "" {
			t.Errorf("%q (-want +got):\n%s", text, diff)
		}
	}
}

const sourceListing = `  805.000000001:            411c92 spin
  /src/a.c:48
  805.000000002: 
	            1182 inner
  /src/b.h:1 (inlined)
	            1182 work
  /src/b.c:3
	            1055 main
  /src/b.c:4

  805.000000003:  ffffffff823be0df mas_find
  [kernel.kallsyms][ffffffff823be0df]
  805.000000004: 
	           27304 alias
  /src/c.c:360 (inlined)
	            1090 _start
  ??:0
`

func parseSources(text string, timed bool) map[string][]Frame {
	parser := sourceParser{timed: timed, samples: map[string]*sourceSample{}}
	for line := range strings.SplitSeq(text, "\n") {
		parser.line([]byte(line))
	}
	frames := map[string][]Frame{}
	for key, sample := range parser.samples {
		frames[key] = sample.frames
	}
	return frames
}

func TestSourcesStopAtTheCaller(t *testing.T) {
	want := map[string][]Frame{
		"805.000000001": {{"spin", "/src/a.c", 48}},
		"805.000000002": {{"inner", "/src/b.h", 1}, {"work", "/src/b.c", 3}},
		"805.000000003": {{Function: "mas_find"}},
		"805.000000004": {{"alias", "/src/c.c", 360}},
	}
	if diff := cmp.Diff(want, parseSources(sourceListing, true)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func FuzzPerfOutput(f *testing.F) {
	f.Add(sourceListing, true)
	f.Add("411c92 spin+0x2 (/prog)", false)
	f.Fuzz(func(t *testing.T, text string, timed bool) {
		parseSources(text, timed)
		if answer := parseAnswer(text); answer != nil && !strings.Contains(text, answer.Name) {
			t.Errorf("the name %q is not in the line", answer.Name)
		}
	})
}

func TestToolsHaveOnlyTheUsersDebuginfodServers(t *testing.T) {
	env := Tool{Name: "env", Path: testenv.Tool(t, "env")}
	for _, servers := range []string{"", "file:///symbols"} {
		if t.Setenv("DEBUGINFOD_URLS", servers); servers == "" {
			os.Unsetenv("DEBUGINFOD_URLS")
		}
		found := false
		err := env.run(t.Context(), nil, func(line []byte) { found = found || string(line) == "DEBUGINFOD_URLS="+servers })
		if err != nil || !found {
			t.Errorf("DEBUGINFOD_URLS=%s is not in the tool's environment (%v)", servers, err)
		}
	}
}
