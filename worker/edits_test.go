package worker

import (
	"slices"
	"testing"

	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/git/gittest"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/jobrunner"
	"github.com/muster/muster/shared/spec"
)

// newWritingAttempts returns a constructor for each way in which an attempt can run command.
func newWritingAttempts(command string) map[string]func(*testHarness) *jobrunner.Job {
	validation := spec.Validation{TestCommand: "true"}
	return map[string]func(*testHarness) *jobrunner.Job{
		"command": func(h *testHarness) *jobrunner.Job { return h.newAttempt(spec.Task{Run: command}) },
		"command with test": func(h *testHarness) *jobrunner.Job {
			return h.newAttempt(spec.Task{Run: command, Validation: validation})
		},
		"agent with test": func(h *testHarness) *jobrunner.Job {
			j, _ := h.newAgentAttempt(newBashReply(command))
			j.TaskInput().Task.Validation = validation
			return j
		},
	}
}

func TestLFSObjectWithASecretIsNotUploaded(t *testing.T) {
	for name, newAttempt := range newWritingAttempts("echo $DEPLOY_TOKEN > data.bin") {
		t.Run(name, func(t *testing.T) {
			h := newTestHarness(t)
			result := h.runJob(newAttempt(h))
			h.expectFailure(result, job.CauseTaskFailed, "adds a secret at data.bin:1")
			h.expectEdits(result.archive)
			h.expectEdits(h.coordinator.progress.Edits)
			if len(h.repository.uploaded) > 0 {
				t.Errorf("uploaded %v; expected no LFS object", h.repository.uploaded)
			}
		})
	}
}

func TestLFSObjectWithoutASecretIsUploaded(t *testing.T) {
	for name, newAttempt := range newWritingAttempts("echo harmless > data.bin") {
		t.Run(name, func(t *testing.T) {
			h := newTestHarness(t)
			result := h.runJob(newAttempt(h))
			gittest.RequireNoError(t, result.err)
			edits, err := git.DecodeEdits(result.archive)
			gittest.RequireNoError(t, err)
			if len(edits) != 1 {
				t.Fatalf("got %d edits; expected 1", len(edits))
			}
			if pointer, _ := edits[0].LFSPointer(); !slices.Contains(h.repository.uploaded, pointer) {
				t.Errorf("uploaded %v; expected %v", h.repository.uploaded, pointer)
			}
		})
	}
}

func TestCopiedFileIsReadableButItsSecretCannotEnterTheChange(t *testing.T) {
	const copiedSecret = "made-up-copied-4711"
	h := newTestHarness(t)
	h.repository.copies = job.CopiedFiles{
		Files: []job.CopiedFile{{Path: ".env", Content: []byte("KEY=" + copiedSecret + "\n")}}, ForbiddenValues: []string{copiedSecret},
	}
	runCommand := func(command string) jobResult {
		j := h.newAttempt(spec.Task{Run: command})
		j.Hooks.Copy = []string{".env"}
		return h.runJob(j)
	}
	h.expectSuccess(runCommand("cut -d= -f1 .env > b"), "b=KEY")
	result := runCommand("cut -d= -f2 .env > b")
	h.expectFailure(result, job.CauseTaskFailed, "a secret from a copied file")
	h.expectEdits(result.archive)
}
