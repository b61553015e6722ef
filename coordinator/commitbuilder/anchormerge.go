package commitbuilder

import (
	"slices"
	"strings"
)

// mergeAtAnchors is a three-way line merge that runs in process, where git's costs a process for each file. It splits
// the three texts at a line that occurs exactly once in each, until only one side differs from base. isClean is false
// if there is no such line. The result almost always equals git's, but is used only where a commit hash verifies it.
func mergeAtAnchors(ours, base, theirs []string) (merged []string, isClean bool) {
	switch {
	case slices.Equal(ours, base):
		return theirs, true
	case slices.Equal(theirs, base) || slices.Equal(theirs, ours):
		return ours, true
	}
	anchors := listAnchors(ours, base, theirs)
	if len(anchors) == 0 {
		return nil, false
	}
	anchor := anchors[len(anchors)/2]
	oursIndex := slices.Index(ours, anchor)
	baseIndex := slices.Index(base, anchor)
	theirsIndex := slices.Index(theirs, anchor)
	before, isClean := mergeAtAnchors(ours[:oursIndex], base[:baseIndex], theirs[:theirsIndex])
	if !isClean {
		return nil, false
	}
	after, isClean := mergeAtAnchors(ours[oursIndex+1:], base[baseIndex+1:], theirs[theirsIndex+1:])
	return slices.Concat(before, []string{anchor}, after), isClean
}

// listAnchors returns the lines that occur exactly once in each text, in the order of base.
func listAnchors(ours, base, theirs []string) []string {
	counts := make(map[string][3]int, len(base))
	for side, lines := range [][]string{ours, base, theirs} {
		for _, line := range lines {
			count := counts[line]
			count[side]++
			counts[line] = count
		}
	}
	return slices.DeleteFunc(slices.Clone(base), func(line string) bool { return counts[line] != [3]int{1, 1, 1} })
}

func splitLines(content []byte) []string { return slices.Collect(strings.Lines(string(content))) }
