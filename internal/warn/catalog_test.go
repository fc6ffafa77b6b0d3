package warn

import (
	"flag"
	"fmt"
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/proflens/proflens/diagnostic"
)

var update = flag.Bool("update", false, "rewrite the table of docs/diagnostics.md")

const root = "../.."

func inspect(t *testing.T, dir string, visit func(*token.FileSet, ast.Node)) {
	t.Helper()
	files := token.NewFileSet()
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case slices.Contains([]string{"testdata", "node_modules", ".git"}, entry.Name()):
			return skip(entry)
		case !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			visit(files, node)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func skip(entry fs.DirEntry) error {
	if entry.IsDir() {
		return fs.SkipDir
	}
	return nil
}

func text(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.BasicLit:
		return constant.StringVal(constant.MakeFromLiteral(e.Value, e.Kind, 0))
	case *ast.BinaryExpr:
		return text(e.X) + text(e.Y)
	case *ast.Ident:
		if spec := constants[e.Name]; spec != nil {
			return text(spec)
		}
	}
	return "?"
}

var constants = map[string]ast.Expr{}

// catalog reads the kinds from the source, by the names of their variables.
func catalog(t *testing.T) map[string]Kind {
	inspect(t, ".", func(_ *token.FileSet, node ast.Node) {
		if spec, ok := node.(*ast.ValueSpec); ok && len(spec.Values) == 1 {
			constants[spec.Names[0].Name] = spec.Values[0]
		}
	})
	kinds := map[string]Kind{}
	for name, value := range constants {
		if call, ok := value.(*ast.CallExpr); ok && len(call.Args) == 2 {
			kinds[name] = Kind{text(call.Args[0]), diagnostic.Severity(fmt.Sprint(call.Fun)), text(call.Args[1])}
		}
	}
	return kinds
}

var verb = regexp.MustCompile(`%[-+# 0-9.]*(?:\[(\d+)\])?[a-zA-Z%]`)

func arguments(format string) (most int) {
	next := 0
	for _, match := range verb.FindAllStringSubmatch(format, -1) {
		if index, err := strconv.Atoi(match[1]); err == nil {
			next = index
		} else if match[0] != "%%" {
			next++
		}
		most = max(most, next)
	}
	return most
}

// go vet cannot see the format behind a Kind, so this test stands in for it.
func TestEveryKindIsUsedWithItsArguments(t *testing.T) {
	kinds := catalog(t)
	unused := maps.Clone(kinds)
	delete(unused, "Other")
	inspect(t, root, func(files *token.FileSet, node ast.Node) {
		if name, ok := node.(*ast.SelectorExpr); ok && fmt.Sprint(name.X) == "warn" {
			delete(unused, name.Sel.Name)
		}
		call, ok := node.(*ast.CallExpr)
		if !ok || call.Ellipsis.IsValid() {
			return
		}
		method, ok := call.Fun.(*ast.SelectorExpr)
		if !ok || method.Sel.Name != "New" {
			return
		}
		if name, ok := method.X.(*ast.SelectorExpr); ok && fmt.Sprint(name.X) == "warn" {
			if want := arguments(kinds[name.Sel.Name].format); len(call.Args) != want {
				t.Errorf("%s: %s takes %d arguments, not %d", files.Position(call.Pos()), name.Sel.Name, want, len(call.Args))
			}
		}
	})
	for name := range unused {
		t.Errorf("nothing gives %s", name)
	}
}

func TestDocsListEveryCode(t *testing.T) {
	const page, heading = root + "/docs/diagnostics.md", "| code | severity | message |\n|---|---|---|\n"
	var rows []string
	for name, kind := range catalog(t) {
		if !regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`).MatchString(kind.code) {
			t.Errorf("%s has the code %q", name, kind.code)
		}
		message := verb.ReplaceAllStringFunc(kind.format, func(v string) string {
			return map[bool]string{true: "%", false: "…"}[v == "%%"]
		})
		message = strings.NewReplacer("|", `\|`, "<", `\<`, "*", `\*`, "\n", " ").Replace(message)
		rows = append(rows, fmt.Sprintf("| `%s` | %s | %s |\n", kind.code, kind.severity, message))
	}
	slices.Sort(rows)
	content, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	introduction, _, _ := strings.Cut(string(content), heading)
	want := introduction + heading + strings.Join(slices.Compact(rows), "")
	if *update {
		if err := os.WriteFile(page, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(strings.Split(string(content), "\n"), strings.Split(want, "\n")); diff != "" {
		t.Errorf("docs/diagnostics.md is out of date; run go test ./internal/warn -update\n%s", diff)
	}
}

func TestACallersWarningsDecideWhatIsSaid(t *testing.T) {
	known := diagnostic.List{NotAProfile.New(Subject("a.txt")), NotAProfile.New(Subject("b.txt"))}
	got := Of([]string{"my own", known[1].Message}, known)
	want := diagnostic.List{
		{Code: "other", Severity: diagnostic.Warning, Message: "my own"},
		{Code: "not-a-profile", Severity: diagnostic.Warning, Subject: "b.txt", Message: "b.txt is not a profile, and is left out"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	about := About("base", got...)
	if about[0].Subject != "base" || about[1].Subject != "b.txt" || about[0].Message != "base: my own" || got[0].Message != "my own" {
		t.Errorf("got %v from %v", about, got)
	}
}
