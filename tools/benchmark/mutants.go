package main

import (
	"encoding/json"
	"fmt"
	"go/scanner"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/proflens/proflens/internal/testing/fixture"
)

func init() { onRequest["mutants"] = mutateTheJudgement }

var mutations = map[token.Token]string{
	token.LAND: "||", token.LOR: "&&", token.EQL: "!=", token.NEQ: "==", token.NOT: " ",
	token.LSS: ">=", token.GTR: "<=", token.LEQ: ">", token.GEQ: "<",
}

// mutateTheJudgement turns each condition of the judgement around in turn, to see that its table tests notice.
func mutateTheJudgement(s *session) {
	dir := filepath.Join(fixture.Root(), "internal", "command", "investigate", "judge")
	killed, all := 0, 0
	for _, path := range must(filepath.Glob(dir + "/*.go")) {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		source := must(os.ReadFile(path))
		file := token.NewFileSet().AddFile(path, -1, len(source))
		var tokens scanner.Scanner
		tokens.Init(file, source, nil, 0)
		for at, kind, _ := tokens.Scan(); kind != token.EOF; at, kind, _ = tokens.Scan() {
			if mutations[kind] == "" {
				continue
			}
			all++
			offset := file.Offset(at)
			if s.testsPass(path, slices.Concat(source[:offset], []byte(mutations[kind]), source[offset+len(kind.String()):])) {
				note("survived", fmt.Sprintf("%s at %s:%d:%d", kind, filepath.Base(path), file.Line(at), file.Position(at).Column))
			} else {
				killed++
			}
		}
	}
	figure("mutants that a test noticed", fmt.Sprintf("%d of %d", killed, all), "≥ 90%", 10*killed >= 9*all)
}

// testsPass runs a package's tests with other contents for one of its files.
func (s *session) testsPass(path string, contents []byte) bool {
	check(os.WriteFile(s.path("mutant.go"), contents, 0o644))
	overlay := must(json.Marshal(map[string]any{"Replace": map[string]string{path: s.path("mutant.go")}}))
	check(os.WriteFile(s.path("overlay.json"), overlay, 0o644))
	cmd := exec.Command("go", "test", "-vet=off", "-ldflags=-s -w", "-overlay", s.path("overlay.json"), ".")
	cmd.Dir = filepath.Dir(path)
	printed, err := cmd.CombinedOutput()
	if strings.Contains(string(printed), "[build failed]") {
		check(fmt.Errorf("a mutant does not build: %s", printed))
	}
	return err == nil
}
