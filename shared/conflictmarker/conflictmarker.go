// Package conflictmarker writes and detects the markers that show an agent both sides of a merge conflict.
package conflictmarker

import (
	"regexp"
	"strings"
)

// The markers have git's diff3 format. Their labels distinguish them from the markers in a project's own fixtures.
const (
	branchMarker    = "<<<<<<< muster: the branch"
	baseMarker      = "||||||| muster: before both changes"
	separatorMarker = "======="
	editsMarker     = ">>>>>>> muster: your edits"
)

var (
	labelledPattern = regexp.MustCompile(`(?m)^[ \t]*(<{7}|\|{7}|>{7}) muster: `)
	anyPattern      = regexp.MustCompile(`(?m)^(<{7}|\|{7}|={7}|>{7})([ \t\r].*)?$`)
)

// Format returns a conflict between branchLines and editedLines, which both replace baseLines. Lines include their
// terminators.
func Format(branchLines, baseLines, editedLines []string) string {
	return formatSection(branchMarker, branchLines) + formatSection(baseMarker, baseLines) +
		formatSection(separatorMarker, editedLines) + editsMarker + "\n"
}

func formatSection(marker string, lines []string) string {
	return strings.TrimSuffix(marker+"\n"+strings.Join(lines, ""), "\n") + "\n"
}

// CountLabelled counts the markers in content that only Format writes.
func CountLabelled(content []byte) int { return len(labelledPattern.FindAllIndex(content, -1)) }

// CountAll counts the lines of content that have the form of a marker. Some may be content, such as the underline of a
// heading.
func CountAll(content []byte) int { return len(anyPattern.FindAllIndex(content, -1)) }
