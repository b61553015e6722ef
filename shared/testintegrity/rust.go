package testintegrity

import (
	"path"
	"slices"
	"strings"

	"github.com/muster/muster/shared/testintegrity/syntax"
)

func listRustModules(f *fileVersion) map[string]*syntax.Unit {
	modules := map[string]*syntax.Unit{}
	for _, unit := range f.getOutline().Units {
		if name, isModule := strings.CutPrefix(unit.Name, syntax.RustModulePrefix); isModule {
			modules[name] = unit
		}
	}
	return modules
}

// compareRustModules finds a module with tests that is no longer compiled, although its file is still there.
func (a *Analysis) compareRustModules(file changedFile) {
	newModules := listRustModules(file.after)
	for name, before := range listRustModules(file.before) {
		after := newModules[name]
		if after != nil && before.Tokens.Equal(after.Tokens) || !a.hasRustModuleTests(file.before.path, name) {
			continue
		}
		if after == nil {
			if !a.addsRustModule(name) {
				a.addFinding(file.before.path, before.Line, "removes the module `%s` with its tests", name)
			}
			continue
		}
		_, isDisabled := findAddedMarker(file.before.listOwnMarkers(before), file.after.listOwnMarkers(after))
		if isDisabled || after.Tokens.Contains("path") {
			a.addFinding(file.after.path, after.Line, "disables the module `%s` with its tests", name)
		}
	}
}

func (a *Analysis) hasRustModuleTests(parentPath, name string) bool {
	return slices.ContainsFunc([]string{path.Dir(parentPath), strings.TrimSuffix(parentPath, ".rs")}, func(directory string) bool {
		return a.newVersion.hasTests(path.Join(directory, name+".rs")) || a.newVersion.hasTests(path.Join(directory, name))
	})
}

// addsRustModule reports whether a changed file newly declares the module name, without a condition.
func (a *Analysis) addsRustModule(name string) bool {
	if a.addedRustModules == nil {
		a.addedRustModules = map[string]bool{}
		for _, file := range a.files {
			if file.after.language != syntax.Rust {
				continue
			}
			oldModules := listRustModules(file.before)
			for added, unit := range listRustModules(file.after) {
				a.addedRustModules[added] = a.addedRustModules[added] || oldModules[added] == nil && len(file.after.listOwnMarkers(unit)) == 0
			}
		}
	}
	return a.addedRustModules[name]
}

// isCompiled is false for a new Rust file that is neither the root of a crate nor declared as a module.
func (a *Analysis) isCompiled(f *fileVersion) bool {
	name := strings.TrimSuffix(path.Base(f.path), ".rs")
	directory := path.Base(path.Dir(f.path))
	if name == "mod" {
		name = directory
	}
	isCrateRoot := name == "main" || name == "lib" || directory == "tests" && !strings.Contains(f.path, "src/") && name != directory
	return f.language != syntax.Rust || !f.isNew || isCrateRoot || a.addsRustModule(name)
}

// listInlineTestItems returns the outermost test-only items of a Rust source file.
func listInlineTestItems(f *fileVersion) []*syntax.Unit {
	items := slices.DeleteFunc(slices.Clone(f.units), func(unit *syntax.Unit) bool { return unit.Suite != nil && syntax.IsRustTestOnly(unit.Suite) })
	return slices.CompactFunc(items, func(a, b *syntax.Unit) bool { return a.Start == b.Start }) // one use statement has several units
}

// restoreInlineTests returns the Rust source of after, with the test-only items of before in place of its own.
func restoreInlineTests(before, after *fileVersion) string {
	getModule := func(unit *syntax.Unit) string {
		if unit.Suite == nil {
			return ""
		}
		return unit.Suite.Path()
	}
	oldTexts := map[string][]string{}
	for _, item := range listInlineTestItems(before) {
		oldTexts[getModule(item)] = append(oldTexts[getModule(item)], before.content[item.Start:item.End]+getTerminator(before, item))
	}
	var source strings.Builder
	offset := 0
	for _, item := range listInlineTestItems(after) {
		source.WriteString(after.content[offset:item.Start])
		offset = item.End + len(getTerminator(after, item))
		if module := getModule(item); module != "" {
			source.WriteString(strings.Join(oldTexts[module], "\n"))
			delete(oldTexts, module)
		}
	}
	source.WriteString(after.content[offset:])
	source.WriteString("\n" + strings.Join(oldTexts[""], "\n") + "\n")
	return source.String()
}

// getTerminator returns the text from the end of item through its semicolon, or "" if it has none.
func getTerminator(f *fileVersion, item *syntax.Unit) string {
	rest := f.content[item.End:]
	trimmed := strings.TrimLeft(rest, " \t\r\n")
	if !strings.HasPrefix(trimmed, ";") {
		return ""
	}
	return rest[:len(rest)-len(trimmed)+1]
}
