package testintegrity

import (
	"cmp"
	"io/fs"

	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/testintegrity/syntax"
)

// RestoreTests returns the edits that give target the tests that the repository had before the change. target is the new
// version, or a later one. The files for which isKept is true stay as they are.
//
// Added test files are deleted too: a new test may fail for reasons of its own, or repeat a name of the old ones.
func (a *Analysis) RestoreTests(target fs.FS, isKept func(path string) bool) ([]git.Edit, error) {
	targetVersion := newVersion(target)
	var edits []git.Edit
	for _, file := range a.files {
		filePath := file.before.path
		_, isEdited := a.editsByPath[filePath]
		switch {
		case isKept(filePath):
		case file.before.role != roleSource || isEdited && file.before.language == "":
			content, mode, exists := a.oldVersion.readEntry(filePath)
			edits = append(edits, newEdit(filePath, content, mode, exists))
		case isEdited || len(file.before.units)+len(file.after.units) > 0:
			_, mode, exists := targetVersion.readEntry(filePath)
			if exists {
				edits = append(edits, newEdit(filePath, a.restoreSource(file, targetVersion), mode, true))
			}
		}
	}
	return edits, cmp.Or(a.oldVersion.err, targetVersion.err)
}

// restoreSource returns the source file in target, with its old doctests and inline tests.
func (a *Analysis) restoreSource(file changedFile, target *version) string {
	before := file.before
	current := readFileVersion(target, before.path, roleSource, map[string]bool{})
	if origin := a.movedFrom[before.path]; origin != "" && !before.exists && !target.hasPath(origin) && classifyPath(origin) == roleSource {
		before = readFileVersion(a.oldVersion, origin, roleSource, map[string]bool{})
	}
	if current.language == syntax.Rust {
		current.content = restoreInlineTests(before, current)
	}
	return restoreDoctests(changedFile{before, current})
}

func newEdit(filePath, content string, mode fs.FileMode, exists bool) git.Edit {
	switch {
	case !exists:
		return git.Edit{Path: filePath}
	case mode&fs.ModeSymlink != 0:
		return git.Edit{Path: filePath, Mode: git.ModeSymlink, Content: []byte(content)}
	}
	return git.Edit{Path: filePath, Mode: git.ModeFromPermissions(int64(mode.Perm())), Content: []byte(content)}
}
