package main

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

const (
	sectionCount = 8
	modulePath   = "example.com/bench"
	// editFilesPerPackage is the number of generated files that tasks edit in each of goPackages.
	editFilesPerPackage = 4
)

// project is the content of a repository.
type project struct {
	name string
	// lineFormat turns a text into a line that a task can add to a generated file.
	lineFormat string
	// createRepository creates the repository in dir, with baseBranch checked out.
	createRepository func(ctx context.Context, dir string) error
}

var (
	generatedProject = project{"generated", "// %s", commitGeneratedFiles}
	// goSourceProject adds a copy of Go's src directory to the generated files.
	goSourceProject = project{"go-source", "// %s", func(ctx context.Context, dir string) error {
		if err := copyGoSource(ctx, ".", filepath.Join(dir, "go")); err != nil {
			return err
		}
		return commitGeneratedFiles(ctx, dir)
	}}
	// goModuleProject is a module of goPackages. An edit changes a package's code, so it invalidates Go's test cache.
	goModuleProject = project{"go-module", "func init() { benchmarkEdits = append(benchmarkEdits, %q) }", commitGoModule}
)

// goPackages are packages of the standard library that import nothing internal, also in their tests.
var goPackages = strings.Fields(`container/heap container/list container/ring encoding/ascii85 encoding/base32 encoding/csv
	encoding/hex encoding/pem go/build/constraint go/constant math/cmplx mime/quotedprintable
	regexp/syntax text/scanner text/tabwriter text/template/parse`)

// editTestSource is the test that a broken edit fails.
const editTestSource = `
import (
	"strings"
	"testing"
)

func TestBenchmarkEdits(t *testing.T) {
	for _, edit := range benchmarkEdits {
		if !strings.HasPrefix(edit, "edit ") {
			t.Error("the package has an invalid edit")
		}
	}
}
`

func commitGeneratedFiles(ctx context.Context, dir string) error {
	files := map[string]string{"go.mod": "module " + modulePath + "\n\ngo 1.26\n" + generateFileBody("go.mod"), "go.sum": generateFileBody("go.sum")}
	for i := range sourceFileCount {
		files[formatSourcePath(i)] = "package syntax\n\n" + generateFileBody(formatSourcePath(i))
	}
	return commitFiles(ctx, dir, files)
}

func formatEditFilePath(goPackage string, index int) string {
	return fmt.Sprintf("%s/edits%d.go", goPackage, index)
}

func commitGoModule(ctx context.Context, dir string) error {
	files := map[string]string{"go.mod": "module " + modulePath + "\n\ngo 1.26\n"}
	for _, goPackage := range goPackages {
		if err := copyGoSource(ctx, goPackage, filepath.Join(dir, goPackage)); err != nil {
			return err
		}
		// External tests must import the copy, and not the standard library's package.
		ownImport := regexp.MustCompile(`(?m)^(\t|import )(\. )?"` + goPackage + `"$`)
		tests, _ := filepath.Glob(filepath.Join(dir, goPackage, "*_test.go")) // the pattern is valid
		for _, test := range tests {
			source, err := os.ReadFile(test)
			if err != nil {
				return err
			}
			files[path.Join(goPackage, filepath.Base(test))] = ownImport.ReplaceAllString(string(source), `$1$2"`+modulePath+"/"+goPackage+`"`)
		}
		header := "package " + path.Base(goPackage) + "\n"
		files[goPackage+"/edits.go"] = header + "\nvar benchmarkEdits []string\n"
		files[goPackage+"/edits_test.go"] = header + editTestSource
		for i := range editFilesPerPackage {
			files[formatEditFilePath(goPackage, i)] = header + "\n" + generateFileBody(formatEditFilePath(goPackage, i))
		}
	}
	return commitFiles(ctx, dir, files)
}

// copyGoSource copies a directory below the src directory of the installed Go toolchain.
func copyGoSource(ctx context.Context, source, destination string) error {
	goroot, err := runCommand(newCommand(ctx, "", "go", "env", "GOROOT"))
	if err != nil {
		return err
	}
	return os.CopyFS(destination, os.DirFS(filepath.Join(goroot, "src", source)))
}

// commitFiles writes files into dir, and makes it a repository that is packed as a clone would be.
func commitFiles(ctx context.Context, dir string, files map[string]string) error {
	for name, text := range files {
		if err := os.MkdirAll(filepath.Join(dir, path.Dir(name)), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			return err
		}
	}
	return runGitCommands(ctx, dir, "init -q -b "+baseBranch, "config user.name Bench", "config user.email bench@localhost", "add -A -f", "-c gc.auto=0 commit -q -m Start", "repack -adq")
}

// generateFileBody returns sections that are far enough apart for edits in different ones to merge cleanly.
func generateFileBody(file string) string {
	var text strings.Builder
	for section := range sectionCount {
		fmt.Fprintf(&text, "// section %d\n", section)
		for line := range 8 {
			fmt.Fprintf(&text, "// %s, part %d, line %d\n", file, section, line)
		}
	}
	return text.String()
}
