package commitbuilder

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/muster/muster/shared/git/store"
	"github.com/muster/muster/shared/pathset"
	"github.com/muster/muster/shared/spec"
)

// mergeRule selects how a hunk that both sides changed is resolved.
type mergeRule int

const (
	ruleStrict mergeRule = iota
	// ruleAdditions is for a list with one dependency on each line: both sides may add different ones at the same position.
	ruleAdditions
	// ruleGitUnion is ruleUnion for a file with merge=union. As in git, an edit of a deleted file is a conflict.
	ruleGitUnion
	// ruleUnion keeps the lines that either side added, which suits a changelog.
	ruleUnion
	// ruleSortedUnion is for a sorted set of lines.
	ruleSortedUnion
)

// selectMergeRule applies merge=union unless file has a built-in union or a regenerate command. Only a conflict in a
// regenerated file is ever stored as a commit, so missions that ignored the attribute rebuild the same commits.
func (b *Builder) selectMergeRule(file string) (mergeRule, error) {
	rule := b.selectBuiltinRule(file)
	isRegenerated := slices.ContainsFunc(b.config.Settings.Regenerate, func(r spec.Regenerate) bool { return pathset.Match(r.Files, file) })
	if rule >= ruleUnion || isRegenerated {
		return rule, nil
	}
	if isUnion, err := b.hasUnionAttribute(file); err != nil || !isUnion {
		return rule, err
	}
	return ruleGitUnion, nil
}

func (b *Builder) selectBuiltinRule(file string) mergeRule {
	if !pathset.Match(b.config.Settings.MergeFiles, file) {
		return ruleStrict
	}
	name := strings.ToLower(path.Base(file))
	if name == "go.sum" || name == "go.work.sum" {
		return ruleSortedUnion
	}
	if name == "go.mod" || name == "go.work" || strings.HasPrefix(name, "requirements") && path.Ext(name) == ".txt" {
		return ruleAdditions
	}
	extension := path.Ext(name)
	if slices.Contains([]string{"changelog", "changes", "history", "news"}, strings.TrimSuffix(name, extension)) &&
		slices.Contains([]string{"", ".md", ".rst", ".txt"}, extension) {
		return ruleUnion
	}
	return ruleStrict
}

var dependencyNamePattern = regexp.MustCompile(`^\s*(?:require\s+|use\s+)?([\w.][\w./~-]*)`)

// cannotResolve reports whether h remains a conflict under the rule.
func (r mergeRule) cannotResolve(h store.Hunk) bool {
	if r != ruleAdditions {
		return r == ruleStrict && h.HasConflict()
	}
	if len(subtractLines(h.Base, h.Theirs)) > 0 {
		return true
	}
	// Two versions of one dependency, or a block that opens or closes, cannot be merged without parsing the file.
	seenNames := map[string]bool{}
	for _, line := range resolveHunk(h) {
		name := dependencyNamePattern.FindStringSubmatch(strings.ToLower(line))
		if strings.ContainsAny(line, "()\\") || name != nil && seenNames[name[1]] {
			return true
		}
		if name != nil {
			seenNames[name[1]] = true
		}
	}
	return false
}

// resolveHunk resolves a conflict to our lines, minus those that theirs removed, followed by those that theirs
// added. Git's union merge would take all lines of theirs, and so restore those of an evicted change on which
// theirs was based.
func resolveHunk(h store.Hunk) []string {
	ours := subtractLines(h.Ours, subtractLines(h.Base, h.Theirs))
	added := subtractLines(h.Theirs, h.Base)
	commonPrefixLength := 0 // for example, both sides add the same heading
	for commonPrefixLength < min(len(ours), len(added)) && ours[commonPrefixLength] == added[commonPrefixLength] {
		commonPrefixLength++
	}
	return append(ours, added[commonPrefixLength:]...)
}

func joinHunks(hunks []store.Hunk, r mergeRule) []byte {
	var text []byte
	for _, h := range hunks {
		lines := resolveHunk(h)
		if r == ruleSortedUnion {
			slices.Sort(lines)
			lines = slices.Compact(lines)
		}
		text = append(text, strings.Join(append(h.Merged, lines...), "")...)
	}
	return text
}

// subtractLines returns the multiset difference of lines and removed, in the order of lines.
func subtractLines(lines, removed []string) []string {
	counts := map[string]int{}
	for _, line := range removed {
		counts[line]++
	}
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
		counts[line]--
		return counts[line] >= 0
	})
}
