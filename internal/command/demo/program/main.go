// Program is the demo's subject: a small query engine with two workloads.
//
//	program field|benchmark ROUNDS
//
// It imports little, because a -pgo build compiles every import anew.
package main

import (
	"os"
	"strconv"
)

func main() {
	workloads := map[string]func(round int) int64{"field": searchLogs, "benchmark": crunchNumbers}
	if len(os.Args) != 3 || workloads[os.Args[1]] == nil {
		_, _ = os.Stderr.WriteString("usage: program field|benchmark ROUNDS\n")
		os.Exit(2)
	}
	rounds, _ := strconv.Atoi(os.Args[2])
	var total int64
	for round := range rounds {
		total += workloads[os.Args[1]](round)
	}
	_, _ = os.Stdout.WriteString(strconv.FormatInt(total, 10) + "\n")
}

// searchLogs is what users do: parse lines of text, and search them.
func searchLogs(round int) int64 {
	paths := []string{"/Index.html", "/api/Search?q=profile", "/static/App.js", "/api/users/settings", "/Health"}
	var text []byte
	for i := range 2000 {
		text = strconv.AppendInt(text, int64(200+100*((i+round)%7/2)), 10)
		text = append(append(append(text, ' '), paths[i*7%11%len(paths)]...), ' ')
		text = append(strconv.AppendInt(text, int64(i*7919%100_000), 10), '\n')
	}
	rows := parse(text)
	return sum(rows, &binary{'+', &contains{"api"}, &binary{'*', &contains{"search"}, &checksum{}}})
}

// crunchNumbers is the benchmark: arithmetic on rows that need no parsing.
func crunchNumbers(round int) int64 {
	rows := make([]row, 4000)
	for i := range rows {
		rows[i].numbers = [2]int64{int64(i + round), int64(i * 31)}
	}
	var formula expression = &column{0}
	for i := range 24 {
		formula = &binary{"+*^-"[i%4], formula, &column{i % 2}}
	}
	return sum(rows, formula)
}
