package testintegrity

import (
	"regexp"
	"slices"
	"strings"

	"github.com/muster/muster/shared/testintegrity/syntax"
)

// maxOutlineBytes is the size above which a file has no units. Any change to a larger test file is an edit.
const maxOutlineBytes = 2 << 20

// fileVersion is one version of a changed file.
type fileVersion struct {
	path, content string
	exists        bool
	// isNew is true in the new version of a file that the change adds.
	isNew    bool
	role     role
	language syntax.Language

	hasTests, restoresMocks bool

	outline *syntax.File
	// units are the tests and what supports them. In a source file, those are Rust's test-only items.
	units []*syntax.Unit
	// skippingHelpers is shared by all files of a version.
	skippingHelpers map[string]bool
	suiteMarkers    map[*syntax.Unit][]marker
}

// changedFile is both versions of a file.
type changedFile struct{ before, after *fileVersion }

func readFileVersion(v *version, filePath string, fileRole role, skippingHelpers map[string]bool) *fileVersion {
	f := &fileVersion{path: filePath, role: fileRole, language: syntax.DetectLanguage(filePath), skippingHelpers: skippingHelpers}
	f.content, _, f.exists = v.readEntry(filePath)
	switch {
	case f.language == "" || f.role == roleData:
	case f.role != roleSource:
		f.units = f.getOutline().Units
	case f.language == syntax.Rust:
		f.units = slices.DeleteFunc(slices.Clone(f.getOutline().Units), func(unit *syntax.Unit) bool { return !syntax.IsRustTestOnly(unit) })
	}
	f.hasTests = slices.ContainsFunc(f.units, f.isTest)
	f.restoresMocks = strings.Contains(f.content, "restore") || strings.Contains(f.content, "mockRestore")
	for _, unit := range f.units {
		if unit.Kind == syntax.Declaration && skipsCaller(f.language, unit) {
			skippingHelpers[unit.Name] = true
		}
	}
	return f
}

func skipsCaller(language syntax.Language, unit *syntax.Unit) bool {
	return language != syntax.Rust && slices.ContainsFunc(listMarkers(language, unit, nil), func(m marker) bool { return m.description[0] == '`' })
}

func (f *fileVersion) getOutline() *syntax.File {
	switch {
	case f.outline != nil:
	case len(f.content) > maxOutlineBytes:
		f.outline = &syntax.File{}
	default:
		f.outline = syntax.Outline(f.language, f.content)
	}
	return f.outline
}

// isTest reports whether a runner collects unit.
func (f *fileVersion) isTest(unit *syntax.Unit) bool {
	isInherited := unit.Suite != nil && len(unit.Suite.Conditions) > 0 // as from an abstract class or a mixin
	return unit.Kind == syntax.Test && (f.role != roleHelper || isInherited)
}

func (f *fileVersion) listOwnMarkers(unit *syntax.Unit) []marker {
	return listMarkers(f.language, unit, f.skippingHelpers)
}

// listTestMarkers returns the markers of test, of its suites, and of the hooks in those and in the file.
func (f *fileVersion) listTestMarkers(test *syntax.Unit) []marker {
	if f.suiteMarkers == nil {
		f.collectSuiteMarkers()
	}
	const maxMarkersPerSuite = 50 // each of its tests repeats them
	markers := f.listOwnMarkers(test)
	for suite := test.Suite; ; suite = suite.Suite {
		inherited := f.suiteMarkers[suite]
		markers = append(markers, inherited[:min(len(inherited), maxMarkersPerSuite)]...)
		if suite == nil {
			return markers
		}
	}
}

func (f *fileVersion) collectSuiteMarkers() {
	f.suiteMarkers = map[*syntax.Unit][]marker{nil: f.listBuildConstraints()}
	for _, unit := range f.getOutline().Units {
		isRustItem := f.language == syntax.Rust && unit.Tokens.At(1) != "!"
		switch {
		case unit.Kind == syntax.Suite:
			f.suiteMarkers[unit] = append(f.suiteMarkers[unit], f.listOwnMarkers(unit)...)
		case unit.Kind == syntax.Effect && !isRustItem && !unit.Tokens.Contains("__name__"):
			f.suiteMarkers[unit.Suite] = append(f.suiteMarkers[unit.Suite], f.listOwnMarkers(unit)...)
		}
	}
}

var (
	goBuildConstraint = regexp.MustCompile(`^//\s*(go:build|\+build)\s+(.*\S)`)
	goPlatformSuffix  = regexp.MustCompile(`_(aix|android|darwin|dragonfly|freebsd|hurd|illumos|ios|js|linux|nacl|netbsd|openbsd|plan9|solaris|wasip1|windows|zos|` +
		`386|amd64|amd64p32|arm|armbe|arm64|arm64be|loong64|mips\w*|ppc\w*|riscv\w*|s390x?|sparc\w*|wasm)_test\.go$`)
)

func (f *fileVersion) listBuildConstraints() []marker {
	if f.language != syntax.Go {
		return nil
	}
	var markers []marker
	if match := goPlatformSuffix.FindStringSubmatch(f.path); match != nil {
		markers = append(markers, marker{description: "the build constraint `" + match[1] + "`", line: 1})
	}
	for _, comment := range f.getOutline().Comments {
		if match := goBuildConstraint.FindStringSubmatch(comment.Text); match != nil {
			markers = append(markers, marker{description: "the build constraint `" + match[2] + "`", line: comment.Line})
		}
	}
	if f.getOutline().Tokens.At(1) == "documentation" {
		markers = append(markers, marker{description: "the package name `documentation`", line: 1})
	}
	return markers
}

// findFirstChangedLine returns the number of the first line in which the versions differ.
func (c changedFile) findFirstChangedLine() int {
	length := 0
	for length < min(len(c.before.content), len(c.after.content)) && c.before.content[length] == c.after.content[length] {
		length++
	}
	return 1 + strings.Count(c.before.content[:length], "\n")
}
