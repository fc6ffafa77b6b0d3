package scores

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func readTexts(options ReadOptions, texts ...string) (*Data, error) {
	var inputs []Input
	for i, text := range texts {
		inputs = append(inputs, Input{Path: fmt.Sprint("f", i+1), Reader: strings.NewReader(text)})
	}
	return Read(inputs, options)
}

// digest writes each series as benchmark/metric/label unit[values], with its failures.
func digest(data *Data, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	var parts []string
	for _, s := range data.Series {
		part := fmt.Sprintf("%s/%s/%s %s%.6g", strings.TrimPrefix(s.Benchmark, defaultBenchmark), s.Metric, s.Label, s.Unit, s.Values)
		if s.Summary != nil {
			part += fmt.Sprintf("%d×%.4g±%.4g", s.Summary.N, s.Summary.Mean, s.Summary.SD)
		}
		parts = append(parts, part+strings.Repeat("!", s.Failed))
	}
	return strings.Join(parts, "; ")
}

const twoSides = "/value/a [1.5 2.5]; /value/b [3 4]"

// samples holds, for each format, inputs with their digests or the start of their errors.
var samples = map[string][][2]string{
	"table": {
		{"1.5; 2.5;; 3.5;\n", "/value/f1 [1.5 2.5 3.5]"},
		{"a,b\n1.5,3\n2.5,4\n", twoSides},
		{"\ufeffResults of run 7\r\n\r\nlabel;value\r\na;1,5\r\nb;3\r\na;2,5\r\nb;4\r\n", twoSides},
		{"Exported,2024\nrun,a,b\n1,1.5,3\n2,2.5,4\nTotal,4,7\n", twoSides},
		{"a b\n1.5 3\n2.5 4\n", twoSides},
		{"| a | b |\n|---|---|\n| 1.5 | 3 |\n| 2.5 | 4 |\n", twoSides},
		{"label,run1,run2\na,1.5,2.5\nb,3,4\n", twoSides},
		{"a,1.5\na,2.5\nb,3\nb,4\n", twoSides},
		{"base,test\n10,12\n11,13\n", "/value/base [10 11]; /value/test [12 13]"},
		{"+---+---+\n| a | b |\n+---+---+\n| **1.5** | 3 |\n| 2.5 | `4` |\n+---+---+\n", twoSides},
		{"┌───┬───┐\n│ a │ b │\n├───┼───┤\n│ 1.5 │ 3 │\n│ 2.5 │ 4 │\n└───┴───┘\n", twoSides},
		{"a|b\n1|2\n3\n4\n", "/value/a [1 3 4]; /value/b [2]"},
		{"label,time,n\na,10 ± 2 ms,5\nb,1 s +/- 10%,4\n", "/time/a ms[]5×10±2; /time/b s[]4×1±0.1"},
		{"label time\na 10 ± 2\nb 12 ± 1\n", "/time/a [10]; /time/b [12]"},
		{"BENCHMARK,TIME_S\nx,1\n", "x/TIME_S/f1 s[1]"},
		{"Changes in this release\n\nFixed bug 412\nFixed bug 437\n", "error: f1: no scores found"},
		{"Copyright 1991\n", "error: f1: no scores found"},
		{"hash(a) = 26\nhash(b) = 27\n", "error: f1: no scores found"},
		{`[1, "two"]`, "error: f1: no scores found"},
		{"10\n", "error: f1: no scores found"},
		{"[gpg]\nkey local\n[agent]\nttl 900\nmax-ttl 3600\n", "error: f1: no scores found"},
		{"a\tb\n1\t\n\t2\nFAIL\tNaN\n", "/value/a [1]!; /value/b [2]"},
		{"label,time,status\na,1,ok\na,9,fail\n", "/time/a [1]!"},
		{"workload,old_time,new_time\nx,1,2\n", "x/value/old_time [1]; x/value/new_time [2]"},
		{"label,value\nmax,1\nmax,2\nTotal,3\n", "/value/max [1 2]"},
		{"time,rss\n1,2\n", "/time/f1 [1]; /rss/f1 [2]"},
		{"label,threads,value\na,1,5\na,2,3\n", "threads=1/value/a [5]; threads=2/value/a [3]"},
		{"label,mean,sd,n\na,10,2,5\n", "/mean/a []5×10±2"},
		{"label,value,unit\na,1500,ms\na,2,s\n", "/value/a ms[1500 2000]"},
		{"a,b\nms,s\n1,2\n", "/value/a ms[1]; /value/b s[2]"},
		{"label,value\na,\"1,234.5\"\na,\"1,234\"\n", "/value/a [1234.5 1234]"},
		{"label;value\na;1.234,5\na;1.234\na;1 234\n", "/value/a [1234.5 1234 1234]"},
		{"label;value\n\xe9;1\xa0234,5\n\xe8;1\x92234,5\n\xe8;\x96\n", "/value/\xe9 [1234.5]; /value/\xe8 [1234.5]"},
		{"1\xa0\n\xa02\n", "/value/f1 [1 2]"},
		{"1\xa0ms\n500 \xb5s\n", "/value/f1 ms[1 0.5]"},
		{"1.5 s\n200ms\n", "/value/f1 s[1.5 0.2]"},
		{"time\n1,5\n2,5\n", "/time/f1 [1.5 2.5]"},
		{"# seconds\n1.234\n-2e3\n", "/value/f1 [1.234 -2000]"},
		{"1.5, 2.5, 3\n", "/value/f1 [1.5 2.5 3]"},
		{"label;value\na;1.234\n", `error: f1: line 2: "1.234" is ambiguous`},
		{"label,value\na,\"1,234\"\n", `error: f1: line 2: "1,234" is ambiguous`},
		{"987\n1.012\n", `error: f1: line 2: "1.012" is ambiguous`},
		{"10,12\n11,13\n", `error: f1: line 1: "10,12" is ambiguous`},
		{"label,value\na,1,234.5\n", "error: f1: line 2: it has 3 cells"},
		{"label,value\na,1 ms\na,2\n", "error: f1: line 3: some values"},
		{"label,value\na,1\n,2\n", "error: f1: line 3: its label is empty"},
		{"label,value\na,1\na,2\na,1O\n", `error: f1: line 4: "1O" is not a number`},
		{"", "error: f1: no scores found"},
	},
	"go": {
		{"pkg: p\nBenchmarkX-2 10 5 ns/op 2 B/op\n--- FAIL: BenchmarkY\n", "X-2/ns/op/f1 ns/op[5]; X-2/B/op/f1 B/op[2]; Y//f1 []!"},
		{"pkg: p\nBenchmarkX 1 5 ns/op\npkg: q\nBenchmarkX 1 6 ns/op\n", "p X/ns/op/f1 ns/op[5]; q X/ns/op/f1 ns/op[6]"},
	},
	"json": {
		{`[1, 2.5]`, "/value/f1 [1 2.5]"},
		{`{"results":[{"command":"a","times":[1,2,3],"exit_codes":[0,1,null]}]}`, "command/wall/a s[1]!!"},
		{`{"benchmarks":[{"name":"x","real_time":1,"time_unit":"ms","cv":NaN},` +
			`{"name":"x_mean","real_time":1},{"name":"y","error_occurred":true}]}`, "x/real_time/f1 ms[1]; y//f1 []!"},
		{`{"benchmarks":[{"run_name":"x","run_type":"aggregate","aggregate_name":"mean","repetitions":3,"real_time":9},` +
			`{"run_name":"x","aggregate_name":"stddev","real_time":2}]}`, "x/real_time/f1 ns[]3×9±2"},
		{`[{"benchmark":"x","mode":"sample","params":{"n":"1"},` +
			`"primaryMetric":{"scoreUnit":"us/op","rawDataHistogram":[[[[1,3],[5,1]]]]}}]`, "x n=1/sample/f1 us/op[2]"},
		{`{"platforms":["a"],"data":{"x":[[{"t (ms)":1,"retval":0},{"t (ms)":9,"retval":1}]]}}`, "x/t (ms)/a ms[1]; x//a []!"},
		{`[{"test_name":"x","label":"a","pass":true,"detailed_results":{"t":[2,"ms"]}}]`, "x/t/a ms[2]"},
		{`{"metrics":[{"name":"wall","unit":"s"}],"runs":[{"benchmark":"x","label":"a","block":1,"values":{"wall":2}}]}`, "x/wall/a s[2]"},
		{`{"results":[`, "error: f1: the JSON is cut short"},
	},
	"crosperf": {
		{"Benchmark:  x;  Iterations: 3\nkeys a  (pass:2 fail:1)\nKeys Amean  StdDev StdDev/Mean\nt (ms) 10.00 1.00 10.0%\n",
			"x//a []!; x/t (ms)/a ms[]2×10±1.414"},
		{`S'page_name,a (ms),b (ms)\r\nx,1,2\r\n'`, "x/a (ms)/f1 ms[1]; x/b (ms)/f1 ms[2]"},
	},
	"perf": {
		{" Performance counter stats for 'a':\n\n 1.234 faults # 1 /sec (50,00%)\n <not supported> cycles\n\n 0,500000000 seconds " +
			"time elapsed\n7 apples\n",
			"command/faults/a [1234]; command/cycles/a []; command/wall/a s[0.5]"},
		{" Performance counter stats for 'a':\n 1\xa0234 faults\n", "command/faults/a [1234]"},
		{" Performance counter stats for 'a' (4 runs):\n 2.00 +- 0.20 seconds time elapsed  ( +- 10.00% )\n", "command/wall/a s[]4×2±0.4"},
		{"0.92,msec,task-clock,919443,100.00,0.787,CPUs utilized\n7,,cpu/event=1,umask=2/,919,50.00,,\n",
			"command/task-clock/f1 msec[0.92]; command/cpu/event=1,umask=2//f1 [7]"},
	},
	"craypat": {
		{"CrayPat/X:  Version 21\n  Total\n---\n  Time    6.3 secs\n  L1D:X    1.2M/sec    851,504 \n===\n  USER\n  Time    1 secs\n",
			"/Time/f1 s[6.3]; /L1D:X/f1 [851504]"},
	},
}

func TestFormats(t *testing.T) {
	for _, cases := range samples {
		for _, c := range cases {
			got := digest(readTexts(ReadOptions{}, c[0]))
			if got != c[1] && (!strings.HasPrefix(c[1], "error") || !strings.HasPrefix(got, c[1])) {
				t.Errorf("%q\n got %s\nwant %s", c[0], got, c[1])
			}
		}
	}
}

func TestOptionsSettleAmbiguities(t *testing.T) {
	for want, got := range map[string]string{
		"/value/a [1234]":                 digest(readTexts(ReadOptions{Decimal: ','}, "label;value\na;1.234\n")),
		"/x/f1 [1]; /y/f1 [2]":            digest(readTexts(ReadOptions{Columns: Metrics}, "x,y\n1,2\n")),
		"/time/2 [5]; /time/3 [6]":        digest(readTexts(ReadOptions{Roles: map[string]string{"opt": "label"}}, "opt,time\n2,5\n3,6\n")),
		"/value/a [1]; /value/b [2]":      digest(readTexts(ReadOptions{}, "label,value\na,1\n", "label,value\nb,2\n")),
		"a/value/f1 [1]; a/value/f2 [2]":  digest(readTexts(ReadOptions{}, "label,value\na,1\n", "label,value\na,2\n")),
		"/t (s)/f1 s[1]; /t (s)/f2 ms[2]": digest(readTexts(ReadOptions{}, "t (s)\n1\n", "t (ms)\n2\n")),
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// fuzz checks that whatever is read can be compared and written as JSON, which has no NaN.
func fuzz(f *testing.F, format string) {
	for _, c := range samples[format] {
		f.Add(c[0])
	}
	f.Fuzz(func(t *testing.T, text string) { checkComparable(t, ReadOptions{}, text) })
}

func checkComparable(t *testing.T, options ReadOptions, text string) {
	data, err := readTexts(options, text, text)
	if err != nil {
		return
	}
	for _, test := range []Test{"", MannWhitney} {
		if result, err := Compare(data, Options{Test: test, Threshold: new(0.0)}); err == nil {
			if _, err := json.Marshal(result); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func FuzzTable(f *testing.F)    { fuzz(f, "table") }
func FuzzGo(f *testing.F)       { fuzz(f, "go") }
func FuzzJSON(f *testing.F)     { fuzz(f, "json") }
func FuzzCrosperf(f *testing.F) { fuzz(f, "crosperf") }
func FuzzPerfStat(f *testing.F) { fuzz(f, "perf") }
func FuzzCrayPat(f *testing.F)  { fuzz(f, "craypat") }
