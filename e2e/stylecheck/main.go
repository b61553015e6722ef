// Command stylecheck enforces the rules of CONTRIBUTING.md that golangci-lint lacks.
// It checks every Go file under the current directory, whatever its build constraints.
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

// violation is a source position that fails a rule.
type violation struct {
	position token.Pos
	message  string
}

func main() {
	violationCount, err := checkTree(".")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	if err != nil || violationCount > 0 {
		os.Exit(1)
	}
}

// checkTree prints the violations in the Go files under root, and returns their number.
func checkTree(root string) (int, error) {
	fileSet := token.NewFileSet()
	violationCount := 0
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && path != root && (entry.Name() == "testdata" || strings.HasPrefix(entry.Name(), ".")) {
			return filepath.SkipDir
		}
		if filepath.Ext(path) != ".go" {
			return nil
		}
		file, err := parser.ParseFile(fileSet, path, nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for _, v := range checkFile(file) {
			fmt.Printf("%s: %s\n", fileSet.Position(v.position), v.message)
			violationCount++
		}
		return nil
	})
	return violationCount, err
}

func checkFile(file *ast.File) []violation {
	return append(checkStatements(file), checkVocabulary(file)...)
}
