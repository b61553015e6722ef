package submission

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/muster/muster/shared/spec"
)

func TestFlagsOverrideMissionFileAndDefaults(t *testing.T) {
	root := newRepository(t, map[string]string{spec.DefaultsFileName: "gate: from-defaults\nsetup: from-defaults\nuntil: from-defaults"})
	input := newInput(root, "gate: from-file\nsetup: from-file\n"+singleTaskMission)
	input.Flags.Gate = "from-flag"
	settings := mustLoadDraft(t, input).Config.Settings
	actual := []string{settings.Gate, settings.Setup, settings.Until}
	if expected := []string{"from-flag", "from-file", "from-defaults"}; !slices.Equal(actual, expected) {
		t.Errorf("gate, setup and until are %q, expected %q", actual, expected)
	}
}

func TestInvalidInputIsRefused(t *testing.T) {
	root := newRepository(t, nil)
	runGit(t, root, "branch", "existing")
	runGit(t, root, "switch", "--quiet", "--create", "current")
	for missionText, expected := range map[string]string{
		"base: missing\n" + singleTaskMission:                                  `the base "missing" is not a commit`,
		"branch: current\n" + singleTaskMission:                                "is checked out in",
		"branch: existing/child\n" + singleTaskMission:                         "git cannot have the branch existing/child",
		"goal: anything\nplanners: []":                                         "no tasks and no planners",
		"repos: {a: {path: /no/such/path}}\ngoal: x":                           "/no/such/path does not exist",
		fmt.Sprintf("repos: {a: {path: %q}, b: {path: %[1]q}}\ngoal: x", root): "a and b are the same repository",
	} {
		_, err := LoadDraft(t.Context(), newInput(root, missionText))
		expectRefusal(t, err, expected)
	}
	_, err := LoadDraft(t.Context(), Input{Directory: root, Path: filepath.Join(root, "missing.yaml")})
	expectRefusal(t, err, "give the path of a mission file")
}

func TestErrorsOfDefaultsAndMissionFileAreReportedTogether(t *testing.T) {
	root := newRepository(t, map[string]string{spec.DefaultsFileName: "unknown_default: 1"})
	_, err := LoadDraft(t.Context(), newInput(root, "unknown_setting: 1\n"+singleTaskMission))
	expectRefusal(t, err, "unknown_default")
	expectRefusal(t, err, "unknown_setting")
}

func TestMisspelledDefaultsFileIsRefused(t *testing.T) {
	root := newRepository(t, map[string]string{".muster.yml": "gate: make"})
	_, err := LoadDraft(t.Context(), newInput(root, singleTaskMission))
	expectRefusal(t, err, "not .muster.yml")
}

func TestCurrentRepositoryIsFirstAndDefault(t *testing.T) {
	other := newRepository(t, nil)
	current := newRepository(t, nil)
	missionText := fmt.Sprintf("repos: {a: {path: %q}, z: {path: %q}}\n%s", other, current, singleTaskMission)
	draft := mustLoadDraft(t, newInput(current, missionText))
	if draft.Config.Name != "z" || draft.Tasks[0].Repo != "z" {
		t.Errorf("the first repository is %q and the task's is %q, expected z for both", draft.Config.Name, draft.Tasks[0].Repo)
	}
	_, err := LoadDraft(t.Context(), newInput(newRepository(t, nil), missionText))
	expectRefusal(t, err, "task a names no repo")
}

func TestForEachExpandsOnlyCommittedFiles(t *testing.T) {
	root := newRepository(t, map[string]string{"a.txt": "", "b.txt": ""})
	writeFile(t, root, "uncommitted.txt", "")
	draft := mustLoadDraft(t, newInput(root, "tasks: [{task_id: edit, for_each: '*.txt', run: 'touch {file}'}]"))
	if len(draft.Tasks) != 2 {
		t.Errorf("the draft has %d tasks, expected 2", len(draft.Tasks))
	}
}

func TestMissingGateIsDetected(t *testing.T) {
	draft := mustLoadDraft(t, newInput(newRepository(t, map[string]string{"go.mod": "module example"}), singleTaskMission))
	if actual := draft.Config.Settings.Gate; actual != "go test ./..." {
		t.Errorf("the gate is %q, expected go test ./...", actual)
	}
	expectNote(t, draft.Notes, "No gate is set")
}

func TestLimitKeepsDependenciesFirst(t *testing.T) {
	input := newInput(newRepository(t, nil), "tasks: [{task_id: a, run: x, depends_on: [c]}, {task_id: b, run: x}, {task_id: c, run: x}]")
	input.Options.Limit = 2
	draft := mustLoadDraft(t, input)
	expectTaskIDs(t, draft.Tasks, "c", "a")
	expectNote(t, draft.Notes, "first 2 of 3 tasks")
}

func TestSmallBudgetProducesANote(t *testing.T) {
	draft := mustLoadDraft(t, newInput(newRepository(t, nil), "goal: anything\nbudget: {tokens: 1000}"))
	expectNote(t, draft.Notes, "over 30000 tokens")
}

func TestKeyDeterminesMissionID(t *testing.T) {
	input := newInput(newRepository(t, nil), singleTaskMission)
	input.Options.Key = "nightly"
	firstID := mustLoadDraft(t, input).Config.ID
	if secondID := mustLoadDraft(t, input).Config.ID; secondID != firstID {
		t.Errorf("one key produced the ids %s and %s", firstID, secondID)
	}
	input.Options.PlanOnly = true
	if mustLoadDraft(t, input).Config.ID == firstID {
		t.Error("a plan-only mission has the same id as a run with its key")
	}
}
