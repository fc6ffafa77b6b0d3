// Apicheck prints the incompatible changes to a module's exported API, and exits with 1 if there are any.
//
//	apicheck RELEASED_DIR DIR
//
// It is apidiff, but follows a type that moved to another package and left an alias behind.
package main

import (
	"errors"
	"fmt"
	"go/types"
	"os"
	"slices"
	"strings"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/packages"
)

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: apicheck RELEASED_DIR DIR")
		os.Exit(2)
	}
	breaks, err := incompatible(os.Args[1], os.Args[2])
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	if len(breaks) > 0 {
		fmt.Println(strings.Join(breaks, "\n"))
		os.Exit(1)
	}
}

func incompatible(releasedDir, dir string) (breaks []string, err error) {
	released, err := publicPackages(releasedDir)
	if err != nil {
		return nil, err
	}
	today, err := publicPackages(dir)
	if err != nil {
		return nil, err
	}
	for _, pkg := range today.Packages {
		undoMoves(released, pkg)
	}
	for _, change := range apidiff.ModuleChanges(released, today).Changes {
		if !change.Compatible {
			breaks = append(breaks, change.Message)
		}
	}
	slices.Sort(breaks)
	return breaks, nil
}

func publicPackages(dir string) (*apidiff.Module, error) {
	const mode = packages.NeedName | packages.NeedTypes | packages.NeedImports | packages.NeedDeps | packages.NeedModule
	loaded, err := packages.Load(&packages.Config{Dir: dir, Mode: mode}, "./...")
	if err != nil {
		return nil, err
	}
	module := &apidiff.Module{}
	for _, pkg := range loaded {
		if len(pkg.Errors) > 0 {
			return nil, pkg.Errors[0]
		}
		if pkg.Name != "main" && !strings.Contains(pkg.PkgPath+"/", "/internal/") {
			module.Path, module.Packages = pkg.Module.Path, append(module.Packages, pkg.Types)
		}
	}
	if len(module.Packages) == 0 {
		return nil, errors.New("no public package in " + dir)
	}
	return module, nil
}

// undoMoves declares each moved type in pkg again. Apidiff matches types only within
// one package, so it would report the move itself and not look at the type's members.
func undoMoves(released *apidiff.Module, pkg *types.Package) {
	for _, name := range pkg.Scope().Names() {
		alias, ok := pkg.Scope().Lookup(name).(*types.TypeName)
		if !ok || !alias.IsAlias() || !defines(released, pkg, name) {
			continue
		}
		target, ok := types.Unalias(alias.Type()).(*types.Named)
		// Two released types that became one are a break: a type switch may list both.
		if ok && !defines(released, target.Obj().Pkg(), target.Obj().Name()) {
			*target.Obj() = *types.NewTypeName(alias.Pos(), pkg, name, target)
		}
	}
}

// defines reports whether the module's package at pkg's path has a type of its own by that name.
func defines(module *apidiff.Module, pkg *types.Package, name string) bool {
	return pkg != nil && slices.ContainsFunc(module.Packages, func(candidate *types.Package) bool {
		typeName, ok := candidate.Scope().Lookup(name).(*types.TypeName)
		return candidate.Path() == pkg.Path() && ok && !typeName.IsAlias()
	})
}
