// Package harness finds what determines which tests a command runs: the scripts, targets and package scripts that the
// command reaches, and the configuration of test runners.
//
// Each is reduced to settings, which are compared between two versions of a repository. Whatever is not a setting, such
// as a dependency's version or an unrelated target, may change freely.
package harness

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Files reads one version of a repository.
type Files interface {
	// Read returns the content of the file at path, and whether there is one.
	Read(path string) (content string, exists bool)
	// Glob returns the paths that match pattern, in which ** matches any number of directories.
	Glob(pattern string) []string
}

// maxParsedBytes bounds the stack and the memory of the parsers. A larger file is compared line by line.
const maxParsedBytes = 256 << 10

// line is a significant line of a setting.
type line struct {
	number int
	text   string
}

// setting is one named part of a file.
type setting struct {
	lines []line
	// directory is the directory whose tests the setting applies to.
	directory string
	// isMember is true for an element of a list of things to run. Adding one weakens nothing.
	isMember bool
}

type settingKey struct{ path, name string }

// Settings are the settings of one version of a repository.
type Settings map[settingKey]setting

// Difference is a setting that two versions do not share.
type Difference struct {
	Path string
	// Line is in the new version, unless the setting was removed.
	Line int
	// Name is empty if the setting is the whole file.
	Name string
	// Directory is the directory whose tests the setting applies to.
	Directory string
	IsAdded   bool
	// InsertedLines is set if the new version only inserts lines.
	InsertedLines []string
}

// Compare returns the differences between two versions, ordered by path and line.
func Compare(oldSettings, newSettings Settings) []Difference {
	var differences []Difference
	all := maps.Clone(oldSettings)
	maps.Copy(all, newSettings)
	for key, latest := range all {
		before, existed := oldSettings[key]
		after, exists := newSettings[key]
		isEqual := existed == exists && slices.EqualFunc(before.lines, after.lines, func(a, b line) bool { return a.text == b.text })
		if isEqual || !existed && after.isMember {
			continue
		}
		differences = append(differences, Difference{
			Path: key.path, Name: key.name, Line: findFirstDifference(before.lines, after.lines), Directory: latest.directory,
			IsAdded: !existed, InsertedLines: listInsertedLines(before.lines, after.lines),
		})
	}
	slices.SortFunc(differences, func(a, b Difference) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Name, b.Name))
	})
	return differences
}

func findFirstDifference(before, after []line) int {
	for i, current := range after {
		if i >= len(before) || before[i].text != current.text {
			return current.number
		}
	}
	if len(before) > len(after) {
		return before[len(after)].number
	}
	return 1
}

// listInsertedLines returns nil unless before is a subsequence of after.
func listInsertedLines(before, after []line) []string {
	var inserted []string
	for _, current := range after {
		if len(before) > 0 && before[0].text == current.text {
			before = before[1:]
		} else {
			inserted = append(inserted, current.text)
		}
	}
	if len(before) > 0 {
		return nil
	}
	return inserted
}

// pinnedVersion matches a version in a command, such as "tool@v1.2" or "tool==1.2.3".
var pinnedVersion = regexp.MustCompile(`(@v?|==|\bv)\d+(\.\d+)+\b|\b\d+\.\d+\.\d+\b`)

// splitLines returns the lines of text that are neither blank nor comments, without versions. The first is numbered firstNumber.
func splitLines(text string, firstNumber int) []line {
	var lines []line
	for i, raw := range strings.Split(text, "\n") {
		trimmed := strings.TrimSpace(raw)
		isComment := strings.HasPrefix(trimmed, "#") && !strings.HasPrefix(trimmed, "#!")
		if trimmed != "" && !isComment {
			lines = append(lines, line{firstNumber + i, pinnedVersion.ReplaceAllString(trimmed, "VERSION")})
		}
	}
	return lines
}

// findLine returns the number of the line in content that has the last of keys, searching for each after the one before.
func findLine(content string, keys ...string) int {
	offset := 0
	for _, key := range keys {
		offset += max(strings.Index(content[offset:], key), 0)
	}
	return 1 + strings.Count(content[:offset], "\n")
}
