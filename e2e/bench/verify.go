package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// verifyBranch verifies that the result branch differs from the base by each edit, once, and by nothing else, and that none
// of its commits ever held a broken edit.
func verifyBranch(ctx context.Context, repo string, w workload) error {
	if w.expectedTree != "" {
		return verifyReplay(ctx, repo, w)
	}
	if err := verifyNoBrokenCommit(ctx, repo, brokenMarker); err != nil {
		return err
	}
	diff, err := runGit(ctx, repo, "diff", "-U0", "--no-prefix", "--no-renames", baseBranch, resultBranch, "--")
	if err != nil {
		return err
	}
	added := countAddedLines(diff)
	var problems []string
	for _, t := range w.tasks {
		for _, e := range t.edits {
			line := fileLine{e.file, w.formatEditLine(t)}
			if added[line] != 1 {
				problems = append(problems, fmt.Sprintf("%s has the edit of %s %d times", e.file, t.id, added[line]))
			}
			delete(added, line)
		}
	}
	for line, count := range added {
		if count != 0 {
			problems = append(problems, fmt.Sprintf("%s has %+d of %q, which no task edits", line.file, count, line.text))
		}
	}
	if len(problems) > 0 {
		slices.Sort(problems)
		return fmt.Errorf("the branch has %d errors: %s", len(problems), strings.Join(problems[:min(5, len(problems))], "; "))
	}
	return nil
}

// verifyNoBrokenCommit verifies that no commit of the result branch adds or removes a line that matches pattern.
func verifyNoBrokenCommit(ctx context.Context, repo, pattern string) error {
	broken, err := runGit(ctx, repo, "log", "--first-parent", "--format=%h", "-G"+pattern, baseBranch+".."+resultBranch, "--")
	if err == nil && broken != "" {
		err = fmt.Errorf("a broken edit reached the branch: see %s", strings.Fields(broken)[0])
	}
	return err
}

type fileLine struct{ file, text string }

// countAddedLines returns, for each line, the number of times that diff adds it minus the number of times that it removes it.
func countAddedLines(diff string) map[fileLine]int {
	added := map[fileLine]int{}
	file := ""
	inHunk := false
	for line := range strings.SplitSeq(diff, "\n") {
		switch {
		case strings.HasPrefix(line, "diff --git "):
			file = strings.Fields(line)[2]
			inHunk = false
		case strings.HasPrefix(line, "@@"):
			inHunk = true
		case inHunk && strings.HasPrefix(line, "+"):
			added[fileLine{file, line[1:]}]++
		case inHunk && strings.HasPrefix(line, "-"):
			added[fileLine{file, line[1:]}]--
		}
	}
	return added
}
