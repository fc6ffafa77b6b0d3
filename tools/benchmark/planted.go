package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/command/investigate/judge"
)

func init() { suites["planted"] = plantedCauses }

// plantedCauses investigates each pair of builds. $ONLY, a regular expression, picks cases by their shape and name.
func plantedCauses(s *session) {
	only, scores := regexp.MustCompile(os.Getenv("ONLY")), map[string]int{}
	for i, c := range plantedCases {
		name := c.shape + ": " + c.name
		if !only.MatchString(name) {
			continue
		}
		dir := s.path(fmt.Sprint(i))
		args := []string{"investigate", "-o", dir + "/report",
			"--build", "old=" + s.buildPlanted(dir+"/old", c.shape,
				c.base), "--build", "new=" + s.buildPlanted(dir+"/new", c.shape, c.test)}
		program := map[bool]string{true: "{}/bin/app", false: "{}"}[c.shape == "c directory"]
		if c.verdicts == "tradeoff" {
			args = append(args, "--max-time", "12s", "--workload", "benchmark="+program+" front", "--workload", "field="+program+" back")
		} else {
			args = append(args, "--max-time", "6s", "--workload", "field="+program+" all")
		}
		result := resultOf[plantedResult](s, args...)
		score := c.score(result)
		scores[score]++
		note(name, fmt.Sprintf("%s: %s %s", score, result.Verdict, result.firstCause()))
		if score != "right" {
			fmt.Println("    " + result.Conclusion)
		}
	}
	all := scores["right"] + scores["unsure"] + scores["WRONG"]
	figure("wrong", fmt.Sprintf("%d of %d", scores["WRONG"], all), "none", scores["WRONG"] == 0)
	figure("right, with the cause named first", fmt.Sprintf("%d of %d", scores["right"], all), "≥ 80%", 5*scores["right"] >= 4*all)
}

type plantedResult struct {
	Verdict, Conclusion string
	Judgement           []judge.Finding
}

// firstCause is a function's name or a kind of cause, or empty if none is claimed.
func (r plantedResult) firstCause() string {
	switch f := r.Judgement[0]; {
	case f.Outcome == judge.OtherJob:
		return string(f.Outcome)
	case len(f.Causes) == 0 || f.Causes[0].Kind == judge.Spread:
		return ""
	case f.Causes[0].Kind == judge.InFunction:
		return f.Causes[0].Function.Name
	default:
		return string(f.Causes[0].Kind)
	}
}

func (c plantedCase) score(r plantedResult) string {
	cause, expected := r.firstCause(), slices.Contains(strings.Fields(c.verdicts), r.Verdict)
	named := c.causes == "" || regexp.MustCompile(`\b(`+strings.ReplaceAll(c.causes, " ", "|")+`)\b`).MatchString(cause)
	switch {
	case expected && named:
		return "right"
	case expected && cause == "" && c.causes != "other-job", r.Verdict == "inconclusive" && cause != "other-job" && (named || cause == ""):
		return "unsure"
	}
	return "WRONG"
}

// buildPlanted makes one side in a directory, and returns the path that stands for the build.
func (s *session) buildPlanted(dir, shape string, own knobs) string {
	check(os.MkdirAll(dir+"/bin", 0o755))
	knob := func(name string) string { return cmp.Or(own[name], plantedKnobs[name]) }
	write := func(name, text string) string {
		text = regexp.MustCompile(`\$[A-Z]+`).ReplaceAllStringFunc(text, func(word string) string { return knob(word[1:]) })
		check(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o755))
		return filepath.Join(dir, name)
	}
	// The compilers run in the directory and map its name away, so that equal sources give equal builds.
	run := func(script string) { s.output(tool("sh", "-c", "cd \"$0\" && "+script, dir)) }
	const cFlags = " -O2 -g -fno-tree-vectorize -ffile-prefix-map=$PWD=. "
	switch shape {
	case "c++":
		write("main.cc", plantedCPP)
		run("g++" + cFlags + "-pthread main.cc -o bin/app")
	case "go":
		write("main.go",
			strings.ReplaceAll(plantedGo, "//go:$INLINE", map[bool]string{true: "//go:noinline"}[knob("INLINE") == "noinline"]))
		run("GOCACHE='" + goCache() + "' go build -trimpath " + knob("FLAGS") + " -o bin/app main.go")
	case "rust":
		write("main.rs", plantedRust)
		run("HOME='" + os.Getenv("HOME") + "' rustc -O -g --remap-path-prefix $PWD=. main.rs -o bin/app")
	default:
		write("main.c", plantedC)
		write("parse.c", plantedCLibrary)
		write("left.c", "unsigned long left(unsigned long x) { return x + 1; }")
		write("right.c", "unsigned long right(unsigned long x) { return 3 * x; }")
		parse := "parse.c"
		if shape == "c library" || shape == "c directory" {
			run("gcc" + cFlags + "-shared -fPIC parse.c -o libparse.so")
			parse = "-L. -lparse -Wl,-rpath,'$ORIGIN/..'"
		}
		run("gcc" + cFlags + "main.c " + knob("ORDER") + " " + parse + " -o bin/app")
	}
	switch shape {
	case "c directory":
		return dir
	case "c wrapper":
		return write("run", "#!/bin/sh\nexec "+dir+"/bin/app \"$@\"\n")
	}
	return dir + "/bin/app"
}

// goCache is the caller's, since a session has a HOME of its own.
func goCache() string {
	return cmp.Or(os.Getenv("GOCACHE"), filepath.Join(must(os.UserCacheDir()), "go-build"))
}
