package mergequeue

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/muster/muster/shared/job"
)

// hint records that the output of a failed run names a path of a change. It only selects which runs start.
type hint struct {
	// token is the file, file name or directory that the output names. It is empty if there is no hint.
	token string
	jobID job.ID
}

var (
	// irrelevantLine matches a line about a test that passed or was skipped, or whose dependency did not compile.
	irrelevantLine = regexp.MustCompile(`^\s*(ok\s|\?\s|PASS\b|--- (PASS|SKIP)|=== |✓|✔)|\b(PASSED|SKIPPED)\b|\.\.\. ok$|\[(build|setup) failed\]$`)
	pathToken      = regexp.MustCompile(`[\p{L}\p{N}_@+./-]+`)
	// testAffix matches what distinguishes the name of a test file from that of the file that it tests.
	testAffix = regexp.MustCompile(`^test_|(?:[_.](?:test|spec)|Tests?)(\.\w+)$`)
)

// mentions holds the paths that the output of a run names.
type mentions struct {
	// paths has each path and its directory, with all their suffixes, since a path may be absolute or name a module.
	paths map[string]bool
	// fileNames has the names that appear without a directory, and the names of the files that named test files test.
	fileNames map[string]bool
}

func parseMentions(output string) mentions {
	m := mentions{paths: map[string]bool{}, fileNames: map[string]bool{}}
	for line := range strings.Lines(output) {
		if irrelevantLine.MatchString(strings.TrimRight(line, "\r\n")) {
			continue
		}
		for _, token := range pathToken.FindAllString(line, -1) {
			m.addToken(strings.TrimRight(token, "./"))
		}
	}
	return m
}

func (m mentions) addToken(token string) {
	name := path.Base(token)
	if testedName := testAffix.ReplaceAllString(name, "$1"); testedName != name {
		m.fileNames[testedName] = true
	}
	if name == token && path.Ext(name) != "" {
		m.fileNames[name] = true
	}
	for _, suffix := range []string{token, path.Dir(token)} {
		for hasMore := suffix != "."; hasMore; _, suffix, hasMore = strings.Cut(suffix, "/") {
			m.paths[suffix] = true
		}
	}
}

// The precision with which an output names a change.
const (
	matchNone = iota
	matchDirectory
	matchFileName
	// matchDirectoryAndFileName is for a runner that prints the package on one line, and the file's name on another.
	matchDirectoryAndFileName
	matchFile
)

// match is the most precise mention of a change's files.
type match struct {
	precision        int
	token, directory string
}

func (m mentions) findMatch(files []string) match {
	var best match
	for _, file := range files {
		current := match{token: file, directory: path.Dir(file)}
		switch name := path.Base(file); {
		case m.paths[file]:
			current.precision = matchFile
		case m.fileNames[name] && m.paths[current.directory]:
			current.precision = matchDirectoryAndFileName
		case m.fileNames[name]:
			current.precision = matchFileName
			current.token = name
		case m.paths[current.directory]:
			current.precision = matchDirectory
			current.token = current.directory
		}
		if current.precision > best.precision {
			best = current
		}
	}
	return best
}

// addHints gives a hint to the suspects of f that its output names. A mention that a more precise one accounts for
// gives none, and neither does an output that names every suspect.
func (q *Queue) addHints(f *failure) {
	suspects := q.listFailureSuspects(f)
	if len(suspects) == 1 || f.IsCutOff || f.HasTimedOut {
		return
	}
	mentioned := parseMentions(f.Failure.Detail)
	matches := make([]match, len(suspects))
	precisions := map[string]int{}
	for i, id := range suspects {
		matches[i] = mentioned.findMatch(q.findEntry(id).Files)
		for _, key := range []string{matches[i].directory, path.Base(matches[i].token)} {
			precisions[key] = max(precisions[key], matches[i].precision)
		}
	}
	tokens := map[ChangeID]string{}
	for i, m := range matches {
		isAccountedFor := m.precision <= matchFileName && precisions[m.token] > m.precision
		if m.precision != matchNone && !isAccountedFor {
			tokens[suspects[i]] = m.token
		}
	}
	if len(tokens) == len(suspects) {
		return
	}
	named := slices.Collect(maps.Values(tokens))
	for _, e := range q.entries {
		if slices.Contains(named, e.hint.token) { // f accounts for that mention without the changes that it lacks
			e.hint = hint{}
		}
	}
	for id, token := range tokens {
		q.findEntry(id).hint = hint{token: token, jobID: f.JobID}
	}
}

// removeRefutedHints removes the hints of changes that have passed. If no change is left that explains a mention, the
// output was misleading, so its other hints are removed too.
func (q *Queue) removeRefutedHints(passed Set) {
	var refuted []hint
	for _, id := range passed {
		if e := q.findEntry(id); e.hint.token != "" {
			refuted = append(refuted, e.hint)
			e.hint = hint{}
		}
	}
	for _, h := range refuted {
		if slices.ContainsFunc(q.entries, func(e *entry) bool { return e.hint.token == h.token }) {
			continue
		}
		for _, e := range q.entries {
			if e.hint.jobID == h.jobID {
				e.hint = hint{}
			}
		}
	}
}

// removeExplainedHints removes the hints that the output of f would give too, since its culprit accounts for them.
func (q *Queue) removeExplainedHints(f *failure) {
	mentioned := parseMentions(f.Failure.Detail)
	for _, e := range q.entries {
		if token := e.hint.token; mentioned.paths[token] || mentioned.fileNames[token] || mentioned.paths[path.Dir(token)] && mentioned.fileNames[path.Base(token)] {
			e.hint = hint{}
		}
	}
}
