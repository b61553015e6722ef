package testintegrity

import (
	"regexp"
	"slices"
	"strings"

	"github.com/muster/muster/shared/testintegrity/syntax"
)

// doctest is an example in the documentation of a Rust or Python source file.
type doctest struct {
	// start and end are byte offsets.
	start, end int
	// owner is the next declaration in Rust, and the previous one in Python.
	owner, text string
	isSkipped   bool
}

var (
	rustDoctest   = regexp.MustCompile("(?m)^[ \t]*//[/!] ?```(.*)\n(?:[ \t]*//[/!].*\n)*?[ \t]*//[/!] ?```")
	pythonDoctest = regexp.MustCompile(`(?m)^[ \t]*>>> .*(?:\n[ \t]*[^\s"'].*|\n[ \t]*["'][^"'\n].*)*`)
	declaration   = regexp.MustCompile(`(?m)^[ \t]*(?:pub(?:\(\w+\))? |async |const |unsafe )*(?:fn|def|class|struct|enum|trait) (\w+)`)
	runsRustFence = regexp.MustCompile(`^(rust|edition\d+|,|\s)*$`)
)

func listDoctests(f *fileVersion) []doctest {
	pattern := rustDoctest
	if f.language == syntax.Python {
		pattern = pythonDoctest
	}
	if f.role != roleSource || !strings.Contains(f.content, "```") && !strings.Contains(f.content, ">>> ") || len(f.content) > maxOutlineBytes {
		return nil
	}
	declarations := declaration.FindAllStringSubmatchIndex(f.content, -1)
	var doctests []doctest
	for _, match := range pattern.FindAllStringSubmatchIndex(f.content, -1) {
		test := doctest{start: match[0], end: match[1], text: f.content[match[0]:match[1]]}
		index, _ := slices.BinarySearchFunc(declarations, test.start, func(d []int, offset int) int { return d[0] - offset })
		if f.language == syntax.Python {
			index--
			test.isSkipped = strings.Contains(test.text, "+SKIP")
		} else {
			test.isSkipped = !runsRustFence.MatchString(f.content[match[2]:match[3]])
		}
		if index >= 0 && index < len(declarations) && !strings.Contains(test.text, "//!") {
			test.owner = f.content[declarations[index][2]:declarations[index][3]]
		}
		doctests = append(doctests, test)
	}
	return doctests
}

// doctestChange is a doctest that ran before the change, and what replaced it. after is nil if nothing did.
type doctestChange struct {
	before doctest
	after  *doctest
}

// listDoctestChanges pairs the differing doctests of each declaration in order.
func listDoctestChanges(file changedFile) []doctestChange {
	oldTests := listDoctests(file.before)
	oldTexts := map[string]bool{}
	for _, test := range oldTests {
		oldTexts[test.text] = true
	}
	newTexts := map[string]bool{}
	replacements := map[string][]doctest{}
	for _, test := range listDoctests(file.after) {
		newTexts[test.text] = true
		if !oldTexts[test.text] {
			replacements[test.owner] = append(replacements[test.owner], test)
		}
	}
	var changes []doctestChange
	for _, test := range oldTests {
		if newTexts[test.text] {
			continue
		}
		change := doctestChange{before: test}
		if queue := replacements[test.owner]; len(queue) > 0 {
			change.after = &queue[0]
			replacements[test.owner] = queue[1:]
		}
		if !test.isSkipped {
			changes = append(changes, change)
		}
	}
	return changes
}

// compareDoctests judges the examples of the declarations that the change keeps. Python's run only on request.
func (a *Analysis) compareDoctests(file changedFile) {
	const maxChanges = 100 // locating one reads the whole file
	changes := listDoctestChanges(file)
	if len(changes) == 0 || file.after.language == syntax.Python && !a.runsPythonDoctests() {
		return
	}
	for _, change := range changes[:min(len(changes), maxChanges)] {
		line := 1 + strings.Count(file.before.content[:change.before.start], "\n")
		switch owner := change.before.owner; {
		case change.after != nil && change.after.isSkipped:
			a.addFinding(file.after.path, line, "disables a doctest")
		case change.after != nil:
			a.addEdit(file.after.path, line, false)
		case slices.ContainsFunc([]string{"fn ", "def "}, func(keyword string) bool { return strings.Contains(file.after.content, keyword+owner+"(") }):
			a.addFinding(file.after.path, line, "removes the doctest of `%s`", owner)
		}
	}
}

func (a *Analysis) runsPythonDoctests() bool {
	return strings.Contains(a.policy.Gate+a.policy.Until, "doctest") ||
		slices.ContainsFunc(strings.Fields("pyproject.toml pytest.ini setup.cfg tox.ini Makefile"), func(name string) bool {
			content, _ := a.oldVersion.Read(name)
			return strings.Contains(content, "doctest")
		})
}

// restoreDoctests returns the new version of a source file, with the old text of each edited doctest.
func restoreDoctests(file changedFile) string {
	changes := slices.DeleteFunc(listDoctestChanges(file), func(change doctestChange) bool { return change.after == nil })
	slices.SortFunc(changes, func(a, b doctestChange) int { return a.after.start - b.after.start })
	var source strings.Builder
	offset := 0
	for _, change := range changes {
		source.WriteString(file.after.content[offset:change.after.start] + change.before.text)
		offset = change.after.end
	}
	return source.String() + file.after.content[offset:]
}
