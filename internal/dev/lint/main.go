// Command lint checks the rules of this project that golangci-lint has no linter for. Run it from the root:
//
//	go run ./internal/dev/lint [PATH...]
//
// docs/architecture.md gives the rules.
package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

func main() {
	roots := os.Args[1:]
	if len(roots) == 0 {
		roots = []string{"."}
	}
	findings, err := lintAll(roots)
	if err != nil {
		findings = append(findings, err.Error())
	}
	for _, finding := range findings {
		fmt.Println(finding)
	}
	if len(findings) > 0 {
		os.Exit(1)
	}
}

func lintAll(roots []string) (findings []string, err error) {
	visit := func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") {
			return err
		}
		found, err := lint(filepath.ToSlash(filepath.Clean(path)), nil)
		findings = append(findings, found...)
		return err
	}
	for _, root := range roots {
		if err := filepath.WalkDir(root, visit); err != nil {
			return findings, err
		}
	}
	return findings, nil
}

// A file is one source file under inspection.
type file struct {
	*ast.File
	path      string // from the root
	positions *token.FileSet
	findings  []string
}

// lint checks the file at path, whose text it reads unless source holds it.
func lint(path string, source any) ([]string, error) {
	f := &file{path: path, positions: token.NewFileSet()}
	var err error
	f.File, err = parser.ParseFile(f.positions, path, source, parser.ParseComments)
	if err != nil || ast.IsGenerated(f.File) {
		return nil, err
	}
	f.checkStatements()
	if !strings.HasSuffix(path, "_test.go") {
		f.checkImports()
		f.checkSignatures()
		f.checkThresholds()
	}
	return f.findings, nil
}

func (f *file) report(at ast.Node, format string, args ...any) {
	f.findings = append(f.findings, fmt.Sprintf("%s: %s", f.positions.Position(at.Pos()), fmt.Sprintf(format, args...)))
}
