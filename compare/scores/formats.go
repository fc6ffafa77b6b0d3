package scores

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A format is one way in which a tool writes its results. It is a text with a
// signature, or an object of JSON with certain keys.
type format struct {
	name string
	// made says how the tool is asked to write it.
	made string

	inText   func(lines []string) bool
	readText func(*source, []string) error

	inObject   func(object) bool
	readObject func(*source, []byte) error
}

func textFormat(name, made string, is func([]string) bool, read func(*source, []string) error) format {
	return format{name: name, made: made, inText: is, readText: read}
}

func jsonFormat[T any](name, made string, is func(object) bool, add func(*source, T) error) format {
	return format{name: name, made: made, inObject: is, readObject: func(s *source, item []byte) error {
		var value T
		if err := decode(item, name, &value); err != nil {
			return err
		}
		return add(s, value)
	}}
}

const (
	tableFormat   = "table"
	numbersFormat = "json-numbers"
)

// formats are tried in order. A log may hold the output of several tools, so
// those that time other tools come last.
var formats = []format{
	jsonFormat("bench", "proflens bench --format json", hasKeys("runs", "metrics"), (*source).addSweep),
	jsonFormat("lit", "lit -o FILE, in the LLVM test-suite", listsWith("tests", "code"), (*source).addLit),
	jsonFormat("lnt", "LNT's report.json", isLNT, (*source).addLNT),
	textFormat("spec-csv", "runcpu --output_format csv", specColumns.in, (*source).readSPECCSV),
	textFormat("spec-text", "runcpu --output_format text", anyMatch(specHeader), (*source).readSPECText),
	textFormat("spec-raw", "runcpu's .rsf file", anyMatch(specRawLine), (*source).readSPECRaw),
	textFormat("craypat", "pat_report -O hwpc", anyLine(isCrayPatBanner), (*source).readCrayPat),
	textFormat("go-json", "go test -bench . -json", isGoJSON, (*source).readGoJSON),
	textFormat("go", "go test -bench .", anyLine(isGoResult), (*source).readGo),
	jsonFormat("pytest-json", "pytest --benchmark-json FILE", listsWith("benchmarks", "stats"), (*source).addPytest),
	textFormat("pytest-text", "pytest, with pytest-benchmark", anyMatch(pytestHeader), (*source).readPytestText),
	textFormat("pytest-csv", "pytest-benchmark compare --csv", pytestColumns.in, (*source).readPytestCSV),
	jsonFormat("gbench-json", "Google Benchmark's --benchmark_format=json", isGoogleJSON, (*source).addGoogleBenchmark),
	textFormat("gbench-csv", "Google Benchmark's --benchmark_format=csv", googleColumns.in, (*source).readGoogleCSV),
	textFormat("gbench-text", "Google Benchmark's console", anyMatch(googleHeader), (*source).readGoogleText),
	jsonFormat("jmh-json", "JMH's -rf json", hasKeys("primaryMetric"), (*source).addJMH),
	textFormat("jmh-csv", "JMH's -rf csv or scsv", jmhColumns.in, (*source).readJMHCSV),
	textFormat("jmh-text", "JMH's console, or -rf text", anyMatch(jmhHeader), (*source).readJMHText),
	jsonFormat("criterion-sample", "Criterion's sample.json", hasKeys("iters", "times"), (*source).addCriterionSample),
	jsonFormat("criterion-estimates", "Criterion's estimates.json", hasKeys("mean", "std_dev", "median_abs_dev"),
		(*source).addCriterionEstimates),
	textFormat("criterion-json", "cargo criterion --message-format json", anyLine(isCriterionMessage), (*source).readCriterionMessages),
	textFormat("criterion-csv", "Criterion's raw.csv", criterionColumns.in, (*source).readCriterionCSV),
	textFormat("criterion-text", "cargo bench, with Criterion", anyMatch(criterionTime), (*source).readCriterionText),
	textFormat("libtest", "cargo bench", anyLine(isLibtestResult), (*source).readLibtest),
	textFormat("catch2-xml", "Catch2's --reporter xml", isCatch2XML, (*source).readCatch2XML),
	textFormat("catch2-text", "Catch2's console", anyMatch(catch2Header), (*source).readCatch2Text),
	jsonFormat("dotnet-json", "BenchmarkDotNet's --exporters json", listsWith("Benchmarks", "Method"), (*source).addDotNet),
	textFormat("dotnet-table", "BenchmarkDotNet's console, Markdown or CSV", isDotNetTable, (*source).readDotNetTable),
	jsonFormat("hyperfine-json", "hyperfine --export-json FILE", listsWith("results", "command"), (*source).addHyperfine),
	textFormat("hyperfine-text", "hyperfine's console", anyMatch(hyperfineTime), (*source).readHyperfineText),
	textFormat("hyperfine-table", "hyperfine --export-csv, -markdown or -orgmode", isHyperfineTable, (*source).readHyperfineTable),
	jsonFormat("crosperf-json", "crosperf's JSON, or perf_measurements", isCrosperfJSON, (*source).addCrosperfJSON),
	textFormat("perf-stat", "perf stat", anyLine(isPerfStatHeading), (*source).readPerfStat),
	textFormat("perf-stat-json", "perf stat -j", anyMatch(perfStatJSONMark), (*source).readPerfStatJSON),
	textFormat("perf-stat-csv", "perf stat -x ,", anyLine(isPerfStatRecord), (*source).readPerfStatRecords),
	textFormat("crosperf-text", "crosperf's printed tables", anyLine(isCrosperfHeader), (*source).readCrosperfTables),
	textFormat("crosperf-cache", "crosperf's cached results.txt", isCrosperfCache, (*source).readCrosperfCache),
	textFormat("time", "the shell's time, or /usr/bin/time [-p|-v]", isTime, (*source).readTime),
	{name: numbersFormat, made: "an array of numbers"},
	{name: tableFormat, made: "CSV, TSV, Markdown, or a list of numbers", readText: (*source).readTable},
}

// Formats returns the names that [ReadOptions.Format] takes.
func Formats() []string {
	var names []string
	for _, f := range formats {
		names = append(names, f.name)
	}
	return names
}

func formatNamed(name string) (format, error) {
	at := slices.IndexFunc(formats, func(f format) bool { return f.name == name })
	if at < 0 {
		return format{}, fmt.Errorf("--input-format: no format is named %q; these are read:\n%s", name, formatList())
	}
	return formats[at], nil
}

func formatList() string {
	var list strings.Builder
	for _, f := range formats {
		fmt.Fprintf(&list, "  %-20s %s\n", f.name, f.made)
	}
	return strings.TrimSuffix(list.String(), "\n")
}

// An unknownFormatError is for whatever is in no format, and says what was seen instead.
type unknownFormatError string

func (e unknownFormatError) Error() string {
	return "no scores found: " + string(e) + ".\nThese formats are read, and --input-format NAME overrides the detection:\n" + formatList()
}

func unknownFormat(seen string, args ...any) error {
	return unknownFormatError(fmt.Sprintf(seen, args...))
}

func anyLine(is func(string) bool) func([]string) bool {
	return func(lines []string) bool { return slices.ContainsFunc(lines, is) }
}

func anyMatch(pattern func() *regexp.Regexp) func([]string) bool {
	return anyLine(func(line string) bool { return pattern().MatchString(line) })
}
