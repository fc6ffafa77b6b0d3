package scores

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

const (
	specHead = "Benchmarks       Copies  Run Time     Rate        Copies  Run Time     Rate\n"
	specCSV  = `Benchmark,"Est. Base Run Time","Est. Base Rate","Base Status","Peak Run Time","Peak Rate","Peak Status"` + "\n"
	catch2   = "-----\nMap\n  small\n-----\na.cpp:1\n.....\n\nbenchmark name  samples  iterations  estimated\n  mean  low mean\n-----\n"
	gbench   = "Benchmark  Time  CPU  Iterations UserCounters...\n"
	jmhText  = "Benchmark  (in)  Mode  Cnt  Score  Error  Units\n"
	perfHead = " Performance counter stats for 'a' (4 runs):\n"
)

// signed holds inputs by the format that must claim them, with their digests or the start of their errors.
var signed = map[string][][2]string{
	"lit": {{`{"tests":[{"name":"test-suite :: a","code":"PASS","metrics":{"exec_time":2,"hash":"12","size..text":9}},` +
		`{"name":"b","code":"NOEXE"},{"name":"c","code":"UNSUPPORTED"}]}`, "a/exec_time/f1 s[2]; a/size..text/f1 B[9]; b//f1 []!"}},
	"lnt": {
		{`{"machine":{},"run":{},"tests":[{"name":"a","execution_status":[0,1],"execution_time":[1,9]}]}`,
			"a//f1 []!; a/execution_time/f1 s[1]"},
		{`{"Machine":{},"Run":{},"Tests":[{"Name":"nts.a.b.exec","Data":[1,2]},{"Name":"nts.c.compile.status","Data":[1]}]}`,
			"a.b/execution_time/f1 s[1 2]; c//f1 []!"},
	},
	"spec-csv": {{"\"Full Results Table\"\n" + specCSV + "505.mcf_r,400,16,S,,,NR\n557.xz_r,3,,VE,,,\n\"Selected Results Table\"\n" +
		specCSV +
		"505.mcf_r,400,16,S,,,NR\n", "505.mcf_r/base ratio/f1 [16]; 505.mcf_r/base time/f1 s[400]; 557.xz_r//f1 []!"}},
	"spec-text": {{specHead + "505.mcf_r             4        400      16.2   *       4        380         --  S\n" +
		"541.leela_r           4       4978            VE\n557.xz_r                                      NR\n" +
		"=====\n505.mcf_r 4 400 16.2 *\n",
		"505.mcf_r/base ratio/f1 [16.2]; 505.mcf_r/base time/f1 s[400]; 505.mcf_r/peak time/f1 s[380]; 541.leela_r//f1 []!"}},
	"spec-raw": {{"spec.cpu2017.results.557_xz_r.peak.000.reported_time: 3.5\nspec.cpu2017.results.557_xz_r.peak.000.valid: S\n",
		"557.xz_r/peak time/f1 s[3.5]"}},
	"go-json": {{`{"Action":"output","Package":"p","Output":"BenchmarkX \t"}` + "\n" + `{"Action":"output","Package":"q","Output":"ok\n"}` +
		"\n" + `{"Action":"output","Package":"p","Output":"1 5 ns/op\n"}`, "X/ns/op/f1 ns/op[5]"}},
	"pytest-json": {{`{"benchmarks":[{"name":"a","stats":{"data":[1,2]}},{"name":"b","stats":{"mean":2,"stddev":1,"rounds":5}}]}`,
		"a/time/f1 s[1 2]; b/time/f1 s[]5×2±1"}},
	"pytest-text": {{"Name (time in us)  Mean  StdDev  OPS (Kops/s)  Rounds\n---\na (NOW)  1,200.5000 (1.0)  2.0000 (1.0)  0.8 (1.0)  9\n" +
		"a (0001_x)  1,300.0000 (1.08)  3.0000 (1.50)  0.7 (0.9)  8\n---\n", "a/time/0001_x us[]8×1300±3; a/time/NOW us[]9×1200±2"}},
	"pytest-csv": {{"name,mean,stddev,iqr,rounds,iterations\na,2,1,1,5,100\n", "a/time/f1 s[]5×2±1"}},
	"gbench-json": {{`{"benchmarks":[{"name":"x","family_index":0,"real_time":1},{"name":"x","family_index":1,"real_time":9}]}`,
		"x/real_time/f1 ns[1]; x #2/real_time/f1 ns[9]"}},
	"gbench-csv": {{"Running ./a\nname,iterations,real_time,cpu_time,time_unit\n" +
		"x,9,1,1,ms\nx,9,3,3,ms\nx_mean,2,2,2,ms\nx_stddev,2,1,1,ms\n" +
		"x_max,2,3,3,ms\nx_BigO,,7,7,N\n", "x/real_time/f1 ms[1 3]; x/cpu_time/f1 ms[1 3]"}},
	"gbench-text": {
		{gbench + "f<a, b>  2 us  1 us  70 bytes_per_second=1k/s\ng  ERROR OCCURRED: 'no'\n",
			"f<a, b>/real_time/f1 us[2]; f<a, b>/cpu_time/f1 us[1]; f<a, b>/bytes_per_second/f1 B/s[1024]; g//f1 []!"},
		{gbench + "x_mean 9 ns 8 ns 3\nx_stddev 2 ns 1 ns 3\nx_cv 1 % 1 % 3\n", "x/real_time/f1 ns[]3×9±2; x/cpu_time/f1 ns[]3×8±1"},
		{gbench + "x 1 ns 1 ns 70\n" + gbench + "x 2 ns 2 ns 60\n", "x/real_time/f1 ns[1 2]; x/cpu_time/f1 ns[1 2]"},
	},
	// t(0.9995, 9) is 4.781, so an error of 1.512 is an SD of 1.
	"jmh-csv": {{`"Benchmark";"Mode";"Threads";"Samples";"Score";"Score Error (99,9%)";"Unit";"Param: n"` +
		"\nx;avgt;1;10;80,400000;1,512000;ns/op;64\n", "x n=64/avgt/f1 ns/op[]10×80.4±1"}},
	"jmh-text": {{jmhText + "Class.run   a b  avgt   10  8,400 ? 1,512  ns/op\nC.r:gc.time  N/A  avgt   10  3,000  ms\n" +
		"C.r:gc.x  1  avgt  10  ≈ 10⁻⁴  B/op\n", "Class.run in=a b/avgt/f1 ns/op[]10×8.4±1; C.r/avgt gc.time/f1 ms[3]"}},
	"table":            {{"Command,Mean,Min,Max\na,2,1,3\n", "/Mean/a [2]"}},
	"criterion-sample": {{`{"iters":[2,4],"times":[10,24]}`, "/time/f1 ns[5 6]"}},
	"criterion-estimates": {{`{"mean":{"point_estimate":9,"standard_error":0.2},"std_dev":{"point_estimate":2},"median_abs_dev":{}}`,
		"/time/f1 ns[]100×9±2"}},
	"criterion-json": {{"Compiling a\n" +
		`{"reason":"benchmark-complete","id":"a","unit":"ns","iteration_count":[2],"measured_values":[10]}`,
		"a/time/f1 ns[5]"}},
	"criterion-csv": {{"group,function,value,sample_measured_value,unit,iteration_count\ng,f,,10,ns,2\n", "g/f/time/f1 ns[5]"}},
	"criterion-text": {
		{"long/name\n   time:   [902.00 ns 1.0000 µs 1.0980 µs]\n change: [-1% 0% +1%]\nFound 1 outliers among 16 measurements\n",
			"long/name/time/f1 µs[]16×1±0.2"},
		{"a time: [1 ms 2 ms 3 ms]\na time: [3 ms 4 ms 5 ms]\n", "a/time/f1 ms[2 4]"},
	},
	"libtest": {
		{"test a ... bench: 1,200 ns/iter (+/- 5) = 3 MB/s\ntest b ... FAILED\n", "a/time/f1 ns[1200]; b//f1 []!"},
		{`{ "type": "suite" }` + "\n" + `{ "type": "bench", "name": "a", "median": 7.5, "deviation": 1 }`, "a/time/f1 ns[7.5]"},
	},
	"catch2-xml": {{`<Catch><TestCase name="T"><BenchmarkResults name="a" samples="9"><mean value="5"/><standardDeviation value="1"/>` +
		`</BenchmarkResults><BenchmarkResults name="b"><failed/></BenchmarkResults></TestCase></Catch>`,
		"T/a/time/f1 ns[]9×5±1; T/b//f1 []!"}},
	"catch2-text": {{catch2 + "a long\nname 12   10  3  1 ms\n  1.5 us  1 us  2 us\n  20 ns  1 ns  30 ns\n\nb  Benchmark failed (no)\n",
		"Map/small/a long name 12/time/f1 ns[]10×1500±20; Map/small/b//f1 []!"}},
	"dotnet-json": {{`{"Benchmarks":[{"Method":"a","FullName":"a","Statistics":{"OriginalValues":[1,2]}},` +
		`{"FullName":"a","Statistics":null}]}`,
		"a/time/f1 ns[1 2]; a #2//f1 []!"}},
	"dotnet-table": {{"| Method | N | Mean | Error | StdDev | Allocated |\n|---|\n" +
		"| **A** | 8 | 1,200.5 us | 10.69 us | 10.00 us | 2 KB |\n" +
		"| B | 8 | NA | NA | NA | NA |\n", "A N=8/time/f1 us[]15×1200±10; A N=8/allocated/f1 KiB[2]; B N=8//f1 []!"}},
	"hyperfine-text": {{"Benchmark 1: a\n  Time (mean ± σ):  1.500 s ±  0.100 s    [User: 1 s]\n" +
		"  Range (min … max): 1 s … 2 s    10 runs\n",
		"command/wall/a s[]10×1.5±0.1"}},
	"hyperfine-table": {
		{"COMMAND,MEAN,STDDEV,MEDIAN,USER,SYSTEM\na,2,1,2,1,1\nTotal,2,1,2,1,1\n", "command/wall/a s[2]"},
		{"command,mean,stddev,median,user,system,min,max\na,2,1,2,1,1,1,3\n", "command/wall/a s[2]"},
		{"| Command | Mean [ms] | Min [ms] | Max [ms] |\n|:--|\n| `a \\| b` | 9.6 ± 3.8 | 6.4 | 13.7 |\n", "command/wall/a | b ms[9.6]"},
	},
	"perf-stat": {
		{perfHead + " 100  insns # 1.5 x\n    # 0.1 y ( +- 3.00% ) (83.33%)\n 100 insns\n", "command/insns/a []4×100±6"},
		{perfHead + " 10.000000 task-clock (msec) # 1 x ( +- 1.00% ) [83.30%]\n", "command/task-clock/a msec[]4×10±0.2"},
		{perfHead + " 1,000 (-1,000) #\n 3,000 (+1,000) #\n 2,000 (+0,000) #\n 2,000 (+0,000) #\n 2,000 +- 0,4 seconds time elapsed\n",
			"command/wall/a s[1 3 2 2]"},
		{"#  time  counts unit events\n 0.100213968  600  page-faults\n", "error: f1: it is interval output"},
	},
	"perf-stat-csv": {
		{"800,40,msec,task-clock,800400000,100,00,0,CPUs utilized\n", "command/task-clock/f1 msec[800.4]"},
		{"# started on\n1,,a,9,100.00,,\n2,,b,9,100.00,,\n1,,a,9,100.00,,\n", "command/a/f1 [1]; command/b/f1 [2]"},
		{"  0.100213968,600,,page-faults,99500112,100.00,,\n", "error: f1: line 1: it is interval output"},
		{"CPU0,600,,page-faults,99500112,100.00,,\n", "error: f1: line 1: the counts are split"},
	},
	"perf-stat-json": {{`{"counter-value" : "1,500000", "unit" : "msec", "event" : "a", "pcnt-running" : 100,00, `,
		"command/a/f1 msec[1.5]"}},
	"time": {
		{"real\t1m15,000s\nuser\t0m1,500s\n\nreal 2.00\nuser 1.00\n", "command/wall/f1 s[75 2]; command/user/f1 s[1.5 1]"},
		{"./a 1  1.00s user 0.50s system 4% cpu 1:02.50 total\n",
			"command/wall/./a 1 s[62.5]; command/user/./a 1 s[1]; command/sys/./a 1 s[0.5]"},
		{"Command exited with non-zero status 1\n0.00user 0.00system 0:00.02elapsed 3%CPU\n", "command//f1 []!"},
	},
}

func TestSignatures(t *testing.T) {
	for name, cases := range signed {
		for _, c := range cases {
			for _, options := range []ReadOptions{{}, {Format: name}} {
				data, err := readTexts(options, c[0])
				if got := digest(data, err); got != c[1] && (err == nil || !strings.HasPrefix(got, c[1])) {
					t.Errorf("%s, %q\n got %s\nwant %s", name, c[0], got, c[1])
				} else if err == nil && data.Inputs[0].Format != name {
					t.Errorf("%q was read as %s, not as %s", c[0], data.Inputs[0].Format, name)
				}
			}
		}
	}
}

func TestEditedAndPastedOutput(t *testing.T) {
	const googleCSV = "name;iterations;Real Time;Cpu Time;Time Unit\n"
	for _, c := range [][2]string{
		{"Benchmark,Threads,Samples,Score,Score Error (99.9%),Unit,Param: n\nx,1,5,8,1,ns/op,1\n", "error: f1: line 1: it looks like"},
		{"Benchmark,Base Run Time,Base Rate,Base Selected\n505.mcf_r,400,16,1\n", "error: f1: line 1: it looks like"},
		{"Group,Function,Sample Measured Value,Iteration Count\ng,f,10,2\n", "g/f/time/f1 ns[5]"},
		{"STD DEV;ERROR;MEAN;N;METHOD\n10 us;10.69 us;**12 us**;8;**A**\n", "A N=8/time/f1 us[]15×12±10"},
		{"Method;Mean;Error;StdDev\nA;about 12 us;1 us;1 us\n", "error: f1: line 2: Mean"},
		{googleCSV + "x;9;1;2;ms\nLoad Average: 1;2;3\n", "x/real_time/f1 ms[1]; x/cpu_time/f1 ms[2]"},
		{"benchmark,label,time\n\u00e9,a,1\ne\u0301,a,2\n", "é/time/a [1 2]"},
		{"a  1s user 2s system 4% cpu 3 total (cold)\n", "command/wall/a s[3]; command/user/a s[1]; command/sys/a s[2]"},
		{"Benchmark Mode Cnt Score Error Units (JDK 21)\nr avgt 10 8.400 ± 1.512 ns/op\n", "r/avgt/f1 ns/op[]10×8.4±1"},
		{googleCSV + "x;n/a;1;2;ms\n", "error: f1: line 2: iterations"},
		{googleCSV + "x;861.056;0.5;2;ms\n", "error: f1: line 2: iterations"},
		{"// " + jmhText + "// C.r  1  avgt  10  8.400 ± 1.512  ns/op\n", "C.r in=1/avgt/f1 ns/op[]10×8.4±1"},
		{"Name (time in us)  Mean\n---\na (Linux-3.8/0030_x)  5.0\n", "a/time/0030_x us[5]"},
		{"Benchmarking a/b: Collecting 16 samples ia/b  time: [902 ms 1000 ms 1098 ms]\n", "a/b/time/f1 ms[]16×1000±200"},
		{catch2 + "a\n  1.5 us  1 us  2 us\n", "error: f1: line 12: it has a mean"},
	} {
		text, want := c[0], c[1]
		data, err := readTexts(ReadOptions{}, text)
		if got := digest(data, err); got != want && (err == nil || !strings.HasPrefix(got, want)) {
			t.Errorf("%q\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestAGoLogLineStartsNoProcess(t *testing.T) {
	const result = "BenchmarkX 1 5 ns/op\n"
	for between, want := range map[string]bool{"    a_test.go:4: hello\n": true, "PASS\nok  \tp\t1s\n": false} {
		data, err := readTexts(ReadOptions{}, result+between+result)
		if err != nil {
			t.Fatal(err)
		}
		if got := data.Series[0].oneProcess; got != want {
			t.Errorf("with %q between them, one process: got %v, want %v", between, got, want)
		}
	}
}

func TestADocumentIsReadOnlyOnRequest(t *testing.T) {
	text := "BenchmarkX 1 5 ns/op\n"
	for i := range 20 {
		text += fmt.Sprintln("This is how the output of the tool looks in example number", i)
	}
	if _, err := readTexts(ReadOptions{}, text); err == nil || !strings.Contains(err.Error(), "-rf json") {
		t.Errorf("got %v, want the list of formats", err)
	}
	if _, err := readTexts(ReadOptions{Format: "go"}, text); err != nil {
		t.Error(err)
	}
}

func TestEachProcessIsOneObservation(t *testing.T) {
	run := `{"iters":[1,1,1],"times":[1,2,3]}`
	data, err := readTexts(ReadOptions{}, run, run+run)
	if err != nil {
		t.Fatal(err)
	}
	if one, two := describe(data.Series[0]), describe(data.Series[1]); one.N != 3 || one.Blocks != 0 || two.N != 6 || two.Blocks != 2 {
		t.Errorf("got %+v and %+v", one, two)
	}
	if len(data.Diagnostics) != 1 || data.Diagnostics[0].Code != "one-process" {
		t.Errorf("got %v", data.Diagnostics)
	}
}

func TestDirectionsOfHeadings(t *testing.T) {
	for want, headings := range map[Direction][]string{
		Lower: {"Score (lower is better)", "score ↓", "ops/s (higher is worse)",
			"cycles per instruction", "cycles/byte", "misses per second",
			"allocation rate (MB/s)", "cpu/cycles/", "bytes/op"},
		Higher: {"time (higher is better)", "time (ms, more is better)",
			"instructions per cycle", "bytes/cycle", "ops_per_s", "flops/watt"},
	} {
		for _, heading := range headings {
			data, err := readTexts(ReadOptions{}, fmt.Sprintf("build,%q\na,1\nb,2\n", heading))
			if err != nil {
				t.Fatal(err)
			}
			if s := data.Series[0]; cmp.Or(s.sureDirection(), nameDirection(s.Metric)) != want {
				t.Errorf("%s: %s is not better", heading, want)
			}
		}
	}
}

// FuzzFormat gives each parser any text, whether or not that has its signature.
func FuzzFormat(f *testing.F) {
	for _, name := range slices.Sorted(maps.Keys(signed)) {
		for _, c := range signed[name] {
			f.Add(uint8(slices.Index(Formats(), name)), c[0])
		}
	}
	f.Fuzz(func(t *testing.T, format uint8, text string) {
		checkComparable(t, ReadOptions{}, text)
		checkComparable(t, ReadOptions{Format: formats[int(format)%len(formats)].name}, text)
	})
}
