package submission

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/shared/spec"
	"github.com/muster/muster/shared/spec/loader"
)

var forbiddenDefaults = map[string]string{
	"unmetered: true":                  "cannot set unmetered",
	"repos: {other: {path: ../other}}": "cannot set repos",
	"env: [ANTHROPIC_API_KEY]":         "ANTHROPIC_API_KEY to commands",
	"env: [TZ, OPENAI_API_KEY]":        "OPENAI_API_KEY to commands",
	"env: [CLAUDE_CODE_OAUTH_TOKEN]":   "CLAUDE_CODE_OAUTH_TOKEN to commands",
	"env: [MUSTER_NATS_URL]":           "MUSTER_NATS_URL to commands",
}

func TestForbiddenDefaultsAreRefused(t *testing.T) {
	root := newRepository(t, nil)
	for defaults, expected := range forbiddenDefaults {
		writeFile(t, root, spec.DefaultsFileName, defaults)
		_, err := LoadDraft(t.Context(), newInput(root, singleTaskMission))
		expectRefusal(t, err, expected)
		_, err = LoadExpanded(t.Context(), newInput(root, singleTaskMission))
		expectRefusal(t, err, expected)
	}
}

// An ACP agent cannot plan, so these defaults are invalid with a goal, but valid with a list of tasks.
func TestPolicyAppliesToDefaultsThatAreInvalidWithAGoal(t *testing.T) {
	const acpAgent = "agent: acp:some-agent\n"
	root := newRepository(t, nil)
	for defaults, expected := range forbiddenDefaults {
		writeFile(t, root, spec.DefaultsFileName, acpAgent+defaults)
		_, err := LoadDraft(t.Context(), newInput(root, singleTaskMission))
		expectRefusal(t, err, expected)
	}
	writeFile(t, root, spec.DefaultsFileName, acpAgent+"network: open")
	expectNote(t, mustLoadDraft(t, newInput(root, singleTaskMission)).Notes, "connect to every host")
}

func TestPolicyAppliesToEachRepository(t *testing.T) {
	first := newRepository(t, nil)
	second := newRepository(t, map[string]string{spec.DefaultsFileName: "env: [ANTHROPIC_API_KEY]"})
	missionText := fmt.Sprintf("repos: {first: {path: %q}, second: {path: %q}}\n%s", first, second, singleTaskMission)
	_, err := LoadDraft(t.Context(), newInput(first, missionText))
	expectRefusal(t, err, "repos: second: .muster.yaml cannot")
}

func TestMissionFileMaySetWhatDefaultsMayNot(t *testing.T) {
	draft := mustLoadDraft(t, newInput(newRepository(t, nil), "env: [ANTHROPIC_API_KEY]\n"+singleTaskMission))
	if actual := draft.Config.Settings.Env; !slices.Equal(actual, []string{"ANTHROPIC_API_KEY"}) {
		t.Errorf("env is %q, expected the mission file's value", actual)
	}
}

func TestSensitiveDefaultsProduceOneNote(t *testing.T) {
	for defaults, expected := range map[string]string{
		"network: [example.com, 'localhost:5432']": "connect to example.com, localhost:5432 (.muster.yaml)",
		"network: open":                  "connect to every host",
		"copy: [.env]":                   "a copy of your .env (.muster.yaml)",
		"env: [DATABASE_URL, TZ=UTC]":    "see your DATABASE_URL (.muster.yaml)",
		"budget: {tokens: 2000, usd: 5}": "2,000 tokens or $5.00 (.muster.yaml)",
	} {
		notes, err := checkDefaultsPolicy(loader.File{Name: spec.DefaultsFileName, Data: []byte(defaults)})
		if err != nil || len(notes) != 1 || !strings.Contains(notes[0], expected) {
			t.Errorf("%s: notes %q and error %v, expected one note that contains %q", defaults, notes, err, expected)
		}
	}
}

func TestOtherDefaultsProduceNoNote(t *testing.T) {
	notes, err := checkDefaultsPolicy(loader.File{Name: spec.DefaultsFileName, Data: []byte("gate: make test\nenv: [TZ=UTC]")})
	if err != nil || len(notes) != 0 {
		t.Errorf("notes %q and error %v, expected neither", notes, err)
	}
}
