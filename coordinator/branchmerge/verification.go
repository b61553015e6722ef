package branchmerge

import (
	"context"
	"slices"
	"strings"

	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/spec"
)

// verification is a mission that starts from the user's branches, and whose tasks have their edits attached. So it
// has the sandbox, the hooks and the workers of any mission, and its merge queue finds the change that fails.
type verification struct {
	*Merge
	// gated are the updates under test. The other repositories are at their final trees.
	gated   []*BranchUpdate
	storage backend
	request *client.SubmitRequest
	// steps is keyed by the id of the task that represents the step. The task for a final tree has none.
	steps map[string]step
}

func (merge *Merge) newVerification(storage backend, gated []*BranchUpdate) *verification {
	return &verification{Merge: merge, gated: gated, storage: storage, request: client.NewCheckRequest(merge.mission), steps: map[string]step{}}
}

// runMission runs one task for each gated repository if finalTreeOnly is true, and otherwise one for each step.
func (v *verification) runMission(ctx context.Context, run MissionRunner, finalTreeOnly bool) (*mission.Mission, error) {
	if err := v.buildRequest(ctx, finalTreeOnly); err != nil {
		return nil, err
	}
	return run(v.request)
}

func (v *verification) buildRequest(ctx context.Context, finalTreeOnly bool) error {
	for i, target := range v.request.Config.Targets() {
		update := v.Updates[i]
		v.request.Checkouts = append(v.request.Checkouts, update.checkout)
		target.Base = update.To
		if !slices.Contains(v.gated, update) {
			// Other gates may read this repository, but none of its commands run.
			target.Settings = spec.Settings{Gate: spec.NoGate, Atomic: true}
			continue
		}
		target.Base = update.From
		var err error
		if finalTreeOnly {
			err = v.addTask(ctx, update, spec.Task{ID: strings.TrimSuffix("result."+update.Repo, "."), Title: "all tasks on top of " + update.Branch}, update.From, update.tree)
		} else {
			err = v.addSteps(ctx, update)
		}
		if err == nil {
			err = v.storage.uploadLFSObjects(ctx, v.request.Config.ID, update)
		}
		if err != nil {
			return update.wrapError(err)
		}
	}
	v.addCrossRepoDependencies()
	return nil
}

func (v *verification) addSteps(ctx context.Context, update *BranchUpdate) error {
	from := update.From
	firstIndex := len(v.request.Tasks)
	var previous []string
	for _, s := range update.steps {
		title, _, _ := strings.Cut(s.Message, "\n")
		task := spec.Task{ID: s.getTaskID(), Title: title, DependsOn: previous}
		if s.isRevert() {
			task.ID = "rollback." + task.ID
		}
		if s.getMissionID() != v.mission.ID {
			task.ID = s.getMissionID() + "." + task.ID
		} else if t := v.mission.Task(task.ID); t != nil && update.repo.Settings.Gate == "" {
			task.Validation.TestCommand = t.Spec.Validation.TestCommand
		}
		if err := v.addTask(ctx, update, task, from, s.resultTree); err != nil {
			return err
		}
		v.steps[task.ID] = s
		from = s.resultTree
		previous = []string{task.ID}
	}
	// The gate also includes the test commands of tasks that the branch already has.
	if earlier := listLandedTestCommands(update.repo, v.steps); update.repo.Settings.Gate == "" && len(earlier) > 0 {
		last := &v.request.Tasks[firstIndex+len(update.steps)-1].Validation
		last.TestCommand = joinCommands(append(earlier, last.TestCommand))
	}
	return nil
}

// addTask adds a task whose patch is the difference between the trees or commits from and to.
func (v *verification) addTask(ctx context.Context, update *BranchUpdate, task spec.Task, from, to string) error {
	edits, err := update.checkout.ReadEdits(ctx, from, to)
	if err != nil {
		return err
	}
	archive, err := git.EncodeEdits(edits)
	if err != nil {
		return err
	}
	task.Run = ":"
	task.Repo = update.Repo
	task.MaxAttempts = 1
	v.request.Tasks = append(v.request.Tasks, task)
	v.request.Patches[task.ID], err = v.storage.putBlob(ctx, v.request.Config.ID, archive)
	return err
}

func listLandedTestCommands(r *mission.Repo, except map[string]step) []string {
	var commands []string
	for _, t := range r.Landed {
		if _, excluded := except[t.ID()]; !excluded && t.State == mission.TaskLanded && t.Spec.Validation.TestCommand != "" {
			commands = append(commands, t.Spec.Validation.TestCommand)
		}
	}
	return commands
}

func joinCommands(commands []string) string {
	slices.Sort(commands)
	commands = slices.DeleteFunc(slices.Compact(commands), func(command string) bool { return command == "" })
	return "(" + strings.Join(commands, "\n) && (") + "\n)"
}
