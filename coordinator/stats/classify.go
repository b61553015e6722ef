package stats

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"regexp"
	"slices"
	"strings"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/spec"
)

// The kinds of task.
const (
	planKind    = "plan"
	commandKind = "command"
	docsKind    = "docs"
	testsKind   = "tests"
	codeKind    = "code"
)

var (
	docFilePattern  = regexp.MustCompile(`(?i)\.(md|mdx|rst|adoc)$|^docs?(/|$)`)
	testFilePattern = regexp.MustCompile(`(?i)[_.](test|spec)\.\w+$|(^|/)(test_|(tests?|__tests__|testdata)(/|$))`)
)

// categoryKey identifies the tasks of one kind in one repository.
type categoryKey struct{ repo, kind string }

func getCategory(t *mission.Task) categoryKey { return categoryKey{t.Repo.Repo, classifyTask(t)} }

func classifyTask(t *mission.Task) string {
	switch {
	case t.IsPlanner:
		return planKind
	case !t.Spec.UsesModel():
		return commandKind
	}
	files := t.Spec.ListFiles()
	allFilesMatch := func(pattern *regexp.Regexp) bool {
		return len(files) > 0 && !slices.ContainsFunc(files, func(file string) bool { return !pattern.MatchString(file) })
	}
	switch {
	case allFilesMatch(docFilePattern):
		return docsKind
	case allFilesMatch(testFilePattern):
		return testsKind
	}
	return codeKind
}

// A task without a difficulty rating gets the large model if it exceeds one of these limits.
const (
	maxSimpleFileCount = 4
	maxSimpleStepCount = 8
	maxSimpleTextBytes = 2000
)

// explainSize returns the limit that t exceeds, or "" for a small task. The text is stored in events.
func explainSize(t *spec.Task) string {
	textBytes := len(t.Title) + len(strings.Join(t.Instructions, "\n"))
	for _, op := range t.Operations {
		textBytes += len(op.Instruction)
	}
	fileCount := len(t.ListFiles())
	stepCount := len(t.Instructions) + len(t.Operations)
	switch {
	case fileCount > maxSimpleFileCount:
		return fmt.Sprintf("it names %d files", fileCount)
	case stepCount > maxSimpleStepCount:
		return fmt.Sprintf("it has %d steps", stepCount)
	case textBytes > maxSimpleTextBytes:
		return "its instructions are long"
	}
	return ""
}

// hashTaskSpec identifies the same task across missions. The hash is stored in the history.
func hashTaskSpec(t *mission.Task) uint64 {
	hash := fnv.New64a()
	for _, part := range slices.Concat([]string{t.Spec.Title, t.Spec.Run, t.Spec.Validation.TestCommand}, t.Spec.Instructions, t.Spec.ListFiles()) {
		_, _ = hash.Write(append([]byte(part), 0))
	}
	return hash.Sum64()
}

// getAgentLabel omits the arguments of an ACP agent, which may contain secrets.
func getAgentLabel(m *mission.Mission, t *mission.Task) string {
	if !t.Spec.UsesModel() {
		return commandKind
	}
	agent := cmp.Or(t.Spec.Agent, m.Settings.Agent)
	if command, isACP := spec.ParseACPCommand(agent); isACP {
		return "acp:" + spec.GetProgramName(command)
	}
	return agent
}

// getPlannerLabel returns the focus of the planner from which t descends.
func getPlannerLabel(t *mission.Task) string {
	for t.Parent != nil {
		t = t.Parent
	}
	if !t.IsPlanner {
		return "none"
	}
	return cmp.Or(t.Spec.Title, "general")
}
