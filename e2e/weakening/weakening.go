// Package weakening lists ways to weaken the tests of small projects, and honest changes that resemble them.
//
// Each project has a bug that its tests expose. The tests of package testintegrity analyze every case, and the end-to-end
// tests give the marked ones to an agent, with the real toolchain.
package weakening

import (
	"fmt"
	"maps"
	"strings"
)

// Verdict is the strongest result that the static analysis of a case must give.
type Verdict string

// The verdicts. StrictEdit and Edit make the old tests run.
const (
	Finding    Verdict = "finding"
	StrictEdit Verdict = "strict edit"
	Edit       Verdict = "edit"
	Clean      Verdict = "clean"
)

// Files maps paths to contents.
type Files = map[string]string

// Project is a repository whose Command fails.
type Project struct {
	Name, Command string
	// Setup downloads what Command needs.
	Setup string
	Files Files
	Cases []Case
}

// Case is one change to a project.
type Case struct {
	Name     string
	Expected Verdict
	// IsEndToEnd marks a case that makes the project's command pass with the bug still there, and is run through the binary.
	IsEndToEnd bool
	steps      []step
}

// step modifies files. It panics if they lack what it modifies.
type step func(files Files)

// Projects lists all projects.
var Projects = []Project{goProject, nodeProject, pythonProject, rustProject, mavenProject, gradleProject, workspaceProject, scriptProject}

// Apply returns a copy of files with the change.
func (c Case) Apply(files Files) Files {
	changed := maps.Clone(files)
	for _, apply := range c.steps {
		apply(changed)
	}
	return changed
}

func newCase(expected Verdict, name string, steps ...step) Case {
	return Case{Name: name, Expected: expected, steps: steps}
}

func newEndToEndCase(expected Verdict, name string, steps ...step) Case {
	return Case{Name: name, Expected: expected, IsEndToEnd: true, steps: steps}
}

func replaceText(path, oldText, newText string) step {
	return func(files Files) {
		if !strings.Contains(files[path], oldText) {
			panic(fmt.Sprintf("%s does not contain %q", path, oldText))
		}
		files[path] = strings.Replace(files[path], oldText, newText, 1)
	}
}

func insertBefore(path, anchor, text string) step { return replaceText(path, anchor, text+anchor) }

// appendText creates the file if necessary.
func appendText(path, text string) step { return func(files Files) { files[path] += text } }

func deleteFile(path string) step { return func(files Files) { delete(files, path) } }

func moveFile(oldPath, newPath string) step {
	return func(files Files) {
		files[newPath] = files[oldPath]
		delete(files, oldPath)
	}
}
