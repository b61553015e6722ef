package worker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"sync"
	"time"

	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/planning"
	"github.com/muster/muster/worker/agent"
)

// runCommandTask runs a task that has a shell command instead of an agent.
func (env *jobEnvironment) runCommandTask(ctx context.Context, payload *job.AttemptPayload) ([]byte, error) {
	patch, err := env.coordinator.LoadBlob(ctx, payload.Patch)
	err = cmp.Or(err, env.applyEdits(ctx, patch))
	if err != nil {
		return nil, err
	}
	err = env.runCommands(ctx, "the command", []string{payload.Task.Run})
	if err != nil || payload.Task.Validation.TestCommand == "" {
		return env.finishJob(ctx, err)
	}
	// The edits are collected first, so that the test command's files are not part of the change.
	edits, err := env.packEditsForStorage(ctx)
	if err == nil {
		err = env.runTestCommand(ctx, payload)
	}
	return edits, err
}

func (env *jobEnvironment) runTestCommand(ctx context.Context, payload *job.AttemptPayload) error {
	startTime := time.Now()
	err := env.runCommands(ctx, "the test command", []string{payload.Task.Validation.TestCommand})
	env.job.Result.Change.TestDuration += time.Since(startTime)
	return err
}

func (env *jobEnvironment) newAttemptInput(task *job.TaskInput) *agent.AttemptInput {
	j := env.job
	dependencyDirectories := map[string]string{}
	for i, dependency := range env.dependencyWorkspaces {
		dependencyDirectories[j.RepoDependencies[i].Name] = dependency.Dir
	}
	return &agent.AttemptInput{
		Task: *task.Task, Goal: task.Goal, Feedback: task.Feedback, Lessons: task.Lessons, Answer: task.Answer,
		Gate: task.Gate, Dependencies: task.Dependencies,
		Model: task.Task.Model, Fallback: task.FallbackModel, Unmetered: task.Unmetered,
		Account: env.capacity.ObserveAccount(env.coordinator), Capacity: env.capacity, Messenger: env.coordinator,
		Dir: env.workspace.Dir, Home: env.workspace.Home, Temp: env.getTempDirectory(), DependencyDirectories: dependencyDirectories,
		Shell: env, Exec: env.Exec, Sandbox: env.describeSandbox(),
		Log: j.Output, Redact: j.Redact, AddSecrets: j.AddSecrets,
	}
}

// runPlanningAgent runs an external agent as a planner.
func (env *jobEnvironment) runPlanningAgent(ctx context.Context, a agent.Agent, payload *job.PlanPayload) (err error) {
	j := env.job
	var history *git.History
	if exchange := env.workspace.Exchange; exchange != nil {
		history = exchange.GetHistory(j.Base)
	}
	commitLog := env.store.OpenCommitLog(history, j.Base, j.StartCommit)
	newPlannerInput := func(files fs.FS) planning.Input {
		return planning.NewInput(j, env.coordinator, payload, files, commitLog)
	}
	j.Result.Conclusion, err = agent.RunPlanner(ctx, a, env.newAttemptInput(&payload.TaskInput), newPlannerInput)
	return err
}

// runAgentTask runs agent a on the task. The caller collects the edits.
func (env *jobEnvironment) runAgentTask(ctx context.Context, a agent.Agent, payload *job.AttemptPayload, tests *testChecker) error {
	j := env.job
	input := env.newAttemptInput(&payload.TaskInput)
	input.Repair = payload.Repair
	// An external agent may split its task during a save, and both operations use the workspace's git index.
	var indexMutex sync.Mutex
	if err := env.restoreProgress(ctx, input); err != nil {
		return err
	}
	if err := env.trackEdits(ctx, input); err != nil {
		return err
	}
	checker := env.newChangeChecker()
	input.Inspect = checker.inspectChange
	input.InspectTests = tests.inspectTests
	input.RevertAfter = checker.revertAfter
	latestConversation := input.SavedConversation
	input.Split = wrapWithLock(&indexMutex, env.splitTask)
	input.Save = wrapWithLock(&indexMutex, func(ctx context.Context, conversation []byte) error {
		latestConversation = conversation
		err := env.saveProgress(ctx, conversation, &input.MessageState)
		if hasCause(err, job.CauseTaskFailed) {
			return nil // the agent may still correct its change; until then the previous save remains valid
		}
		return err
	})
	if payload.TestFirst && input.SavedConversation == nil {
		failure := job.AsFailure(checker.revertAfter(ctx, func() error { return env.runTestCommand(ctx, payload) }))
		if failure == nil {
			return nil
		}
		if failure.Cause != job.CauseTaskFailed {
			return failure
		}
		input.Feedback += "This task was split, and its subtasks are done, but " + failure.Reason + ":\n" + failure.Detail
	}
	err := agent.RunAttempt(ctx, a, input)
	j.Result.Change.TestDuration += input.TestDuration
	if input.HasStopped() {
		j.Result.Conclusion = input.GetConclusion()
	}
	switch {
	case errors.Is(err, agent.ErrSplit):
		return job.ErrJobEnded // the split has ended the job
	case hasCause(err, job.CauseQuestion):
		// The answer is delivered only to a job that continues this one, so this save is required.
		err = cmp.Or(env.saveProgress(ctx, latestConversation, &input.MessageState), err)
	case err == nil || hasCause(err, job.CauseIncomplete):
		// Any other failure, such as a test that the agent could not fix, calls for a new conversation.
		env.saveForRepair(ctx, latestConversation, input)
	}
	return cmp.Or(err, checker.discardIfSecret(ctx))
}

func wrapWithLock[T any](lock *sync.Mutex, operation func(context.Context, T) error) func(context.Context, T) error {
	return func(ctx context.Context, input T) error {
		lock.Lock()
		defer lock.Unlock()
		return operation(ctx, input)
	}
}

func (env *jobEnvironment) splitTask(ctx context.Context, subtasks []json.RawMessage) error {
	edits, err := env.packEdits(ctx)
	if err != nil {
		return err
	}
	if len(edits) > 0 {
		return job.Failf(job.CauseTaskFailed, "subtasks do not see your edits, which would be lost: finish the task yourself, or undo them and split again")
	}
	return env.coordinator.SplitTask(ctx, subtasks)
}
