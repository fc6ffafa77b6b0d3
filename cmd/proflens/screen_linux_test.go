package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/proflens/proflens/internal/testing/testenv"
)

const templates = `#include <algorithm>
#include <cstdio>
#include <map>
#include <string>
#include <tuple>
#include <vector>
using Row = std::tuple<std::string, std::vector<long>, int>;
int main(int, char **argv) {
	std::map<std::pair<std::string, int>, std::vector<Row>> index;
	std::vector<Row> rows;
	for (int i = 0; i < 8000; i++) {
		Row row{std::to_string(i * 7919 % 5003), {i}, i};
		(argv[1][0] == 'f' ? index[{std::get<0>(row), i % 7}] : rows).push_back(row);
	}
	std::sort(rows.begin(), rows.end(), [](const Row &a, const Row &b) { return a < b; });
	std::printf("%zu\n", index.size() + rows.size());
}`

func TestAnInvestigationOfTemplatesFitsTheScreen(t *testing.T) {
	testenv.Tool(t, "perf")
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	t.Chdir(dir)
	testenv.WriteFile(t, dir, "app.cc", templates)
	testenv.Run(t, dir, "g++", "-g1", "-O1", "app.cc", "-o", "old")
	testenv.Run(t, dir, "g++", "-g1", "-O1", "-fno-inline", "app.cc", "-o", "new")
	got := invoke(t, "", "investigate", "--max-time", "8s", "--build", "old=./old", "--build", "new=./new",
		"--workload", "field={} f", "--workload", "benchmark={} b")
	all := got.stderr + got.stdout
	t.Log("\n" + all)
	if got.status != 0 || !strings.Contains(got.stdout, "The evidence is in") {
		t.Fatalf("exit %d", got.status)
	}
	// A line that is too long counts as the rows that it takes on a screen of 160 columns.
	rows := 0
	for line := range strings.Lines(all) {
		rows += 1 + max(utf8.RuneCountInString(line)-2, 0)/160
	}
	if rows > 30 || strings.Count(got.stderr, "warning: ") > 3 {
		t.Errorf("%d rows, with %d warnings", rows, strings.Count(got.stderr, "warning: "))
	}
	if noise := regexp.MustCompile(`\b_Z\w+|std::char_traits<char>`).FindString(all); noise != "" {
		t.Errorf("%s is on the screen", noise)
	}
	if report, _ := os.ReadFile(filepath.Join("proflens-report", "report.json")); !strings.Contains(string(report), "std::char_traits") {
		t.Error("the JSON has no name in full")
	}
}
