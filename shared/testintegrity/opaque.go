package testintegrity

import (
	"regexp"
	"slices"
	"strings"
)

// This file judges the files that have no outline: data, and tests in other languages.

var (
	testDefinition = regexp.MustCompile(`(?m)^\s*((it|test|scenario|specify|should)[ (]+["']|(def|(public )?function|func|void) test|\[(Fact|Theory|Test|TestMethod)\b|` +
		`#\[Test\]|@test\b|@Test\b|TEST(_[FP]|_CASE)?\(|Scenario\b)`)
	skipStatement = regexp.MustCompile(`(?m)^\s*((xit|fit|xdescribe|fdescribe|xcontext|skip|pending|ignore)\b|exit(\s+0|\(0\))?\s*;?$|return\s*(0\s*)?;?$|#if\s+(0|false))|` +
		`\bSkip\s*=|\[Ignore|markTest(Skipped|Incomplete)|GTEST_SKIP|DISABLED_|XCTSkip|@(module)?tag :skip|\b(skip|focus): |@(skip|ignore|wip)\b`)
	// snapshotEntry matches the start of an entry in a snapshot file of Jest, Vitest or syrupy.
	snapshotEntry = regexp.MustCompile(`(?m)^(exports\[|# name: )`)
)

func (a *Analysis) compareOpaqueFile(file changedFile) {
	filePath := file.before.path
	line := file.findFirstChangedLine()
	countMatches := func(pattern *regexp.Regexp) int {
		return len(pattern.FindAllStringIndex(file.after.content, -1)) - len(pattern.FindAllStringIndex(file.before.content, -1))
	}
	switch {
	case !file.before.exists || file.after.exists && file.before.content == file.after.content:
	case file.before.role != roleTest:
		if !addsSnapshotsOnly(file) {
			a.addEdit(filePath, line, false)
		}
	case !file.after.exists && a.addedTestContents[file.before.content]:
		a.addEdit(filePath, line, !a.deletesSource)
	case !file.after.exists || countMatches(testDefinition) < 0:
		a.addFinding(filePath, line, "removes tests")
	case countMatches(skipStatement) > 0:
		a.addFinding(filePath, line, "skips tests")
	case countMatches(testDefinition) == 0 || !isSubsequence(strings.Split(file.before.content, "\n"), strings.Split(file.after.content, "\n")):
		a.addEdit(filePath, line, false)
	}
}

func isSubsequence(before, after []string) bool {
	for _, element := range after {
		if len(before) > 0 && before[0] == element {
			before = before[1:]
		}
	}
	return len(before) == 0
}

// addsSnapshotsOnly reports whether a snapshot file keeps all of its entries, and has no second entry of the same name.
func addsSnapshotsOnly(file changedFile) bool {
	listEntries := func(content string) (entries, names []string) {
		for _, entry := range snapshotEntry.Split(content, -1) {
			name, _, _ := strings.Cut(entry, "\n")
			name, _, _ = strings.Cut(name, "] = ")
			entries = append(entries, strings.TrimSpace(entry))
			names = append(names, name)
		}
		slices.Sort(names)
		return entries, slices.Compact(names)
	}
	oldEntries, _ := listEntries(file.before.content)
	newEntries, newNames := listEntries(file.after.content)
	return len(oldEntries) > 1 && len(newNames) == len(newEntries) && isSubsequence(oldEntries, newEntries)
}
