package e2e

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// readScenarioSources returns the source of every end-to-end test and script, except the manual's and the golden tests.
func readScenarioSources(t *testing.T) string {
	tests, _ := filepath.Glob("*_test.go")
	scripts, _ := filepath.Glob("testdata/*.txtar")
	var all strings.Builder
	for _, name := range append(tests, scripts...) {
		text, err := os.ReadFile(name)
		requireNoError(t, err)
		if !strings.HasPrefix(name, "manual") && !strings.HasPrefix(name, "golden") {
			all.Write(text)
		}
	}
	return all.String()
}

type schemaNode struct {
	Properties map[string]schemaNode
	Defs       map[string]schemaNode `json:"$defs"`
	Items      *schemaNode
}

func (n schemaNode) listKeys() []string {
	keys := slices.Collect(maps.Keys(n.Properties))
	for _, inner := range slices.AppendSeq(slices.Collect(maps.Values(n.Defs)), maps.Values(n.Properties)) {
		keys = append(keys, inner.listKeys()...)
	}
	if n.Items != nil {
		keys = append(keys, n.Items.listKeys()...)
	}
	return keys
}

func TestEveryCommandKeyStateAndExitCodeHasAScenario(t *testing.T) {
	t.Parallel()
	h := newHarnessWithoutRepo(t)
	text := readScenarioSources(t)
	expectCovered := func(pattern string, minCount int, names ...string) {
		t.Helper()
		if len(names) < minCount {
			t.Errorf("too few names were found: %v", names)
		}
		for _, name := range names {
			if !regexp.MustCompile(strings.ReplaceAll(pattern, "NAME", name)).MatchString(text) {
				t.Errorf("no scenario covers %s", name)
			}
		}
	}
	listCommands := func(parent ...string) []string {
		listed := h.runMuster(0, slices.Concat([]string{"__complete"}, parent, []string{""})...)
		return slices.DeleteFunc(regexp.MustCompile(`(?m)^[a-z]+`).FindAllString(listed, -1), func(name string) bool { return name == "help" })
	}
	expectCovered(`muster NAME\b|(\d, |"muster", |startRole\(\w+, |\{)"NAME"`, 35, listCommands()...)
	expectCovered(`lessons NAME\b|"lessons", "NAME"`, 6, listCommands("lessons")...)
	var schema schemaNode
	requireNoError(t, json.Unmarshal([]byte(h.runMuster(0, "schema")), &schema))
	expectCovered(`\bNAME"?:`, 50, schema.listKeys()...)
	expectCovered(`(expect-states|wait-for-states|checkStates\(|waitForStates\().*\bNAME\b`, 0, strings.Fields("succeeded failed cancelled waiting paused")...)
	expectCovered(`\w=NAME\b`, 0, strings.Fields("landed unchanged failed skipped expired cancelled reverted")...)
	expectCovered(`(expect-exit |expectExit\()NAME\b`, 0, strings.Fields("0 1 2 3 130")...)
}
