package session

import (
	"cmp"
	"context"
	"slices"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/submission"
	"github.com/muster/muster/shared/spec"
)

// agentChoice is an agent and the model that it uses.
type agentChoice struct{ agent, model string }

// roleRequirements describe the work that the roles of this process must be able to run.
type roleRequirements struct {
	settings     spec.Settings
	tasks        []spec.Task
	needsPlanner bool
	// hasGoal is true if a replan request can add planners while the mission runs.
	hasGoal bool
	// goalReviewer is set if the goal needs a reviewer that no task implies.
	goalReviewer agentChoice
}

// taskFilter selects the tasks of m that may run.
type taskFilter func(m *mission.Mission, task *mission.Task) bool

// mayRunOnResume reports whether task may need an attempt or a review after m is resumed.
func mayRunOnResume(m *mission.Mission, task *mission.Task) bool {
	isUnfinished := !task.State.IsTerminal() && (task.Change == nil || task.NeedsReview())
	isRequeued := m.WasAborted() && task.State == mission.TaskCancelled
	mayReplan := task.IsPlanner && (m.Settings.Until != "" || m.HasGoalReview()) && (!m.State.IsTerminal() || m.WasAborted())
	return isUnfinished || isRequeued || mayReplan
}

func getMissionRequirements(m *mission.Mission, mayRun taskFilter) roleRequirements {
	requirements := roleRequirements{settings: m.Settings, hasGoal: m.Goal != ""}
	for _, task := range m.Tasks {
		if mayRun(m, task) {
			requirements.tasks = append(requirements.tasks, task.Spec)
			requirements.needsPlanner = requirements.needsPlanner || task.IsPlanner
		}
	}
	if m.HasGoalReview() && (!m.State.IsTerminal() || m.WasAborted()) {
		requirements.goalReviewer.agent, requirements.goalReviewer.model = m.SelectGoalReviewer()
	}
	return requirements
}

func getDraftRequirements(draft *submission.Draft) roleRequirements {
	requirements := roleRequirements{settings: draft.Config.Settings.WithDefaults(), needsPlanner: len(draft.Planners) > 0, hasGoal: draft.Config.Goal != ""}
	if !draft.Config.PlanOnly {
		requirements.tasks = draft.Tasks
		if requirements.needsPlanner && requirements.settings.HasReviews() {
			requirements.goalReviewer.agent, requirements.goalReviewer.model = requirements.settings.SelectReviewer(&spec.Task{})
		}
	}
	return requirements
}

func (r roleRequirements) usesModel() bool {
	return r.needsPlanner || slices.ContainsFunc(r.tasks, spec.Task.UsesModel)
}

// listTaskAgents returns each distinct agent and model that the tasks and the reviews use.
func (r roleRequirements) listTaskAgents() []agentChoice {
	var choices []agentChoice
	addChoice := func(agent, model string) {
		if choice := (agentChoice{agent, model}); !slices.Contains(choices, choice) {
			choices = append(choices, choice)
		}
	}
	for _, task := range r.tasks {
		if !task.UsesModel() {
			continue
		}
		addChoice(cmp.Or(task.Agent, r.settings.Agent), cmp.Or(task.Model, r.settings.Model))
		if r.settings.HasReviews() {
			addChoice(r.settings.SelectReviewer(&task))
		}
	}
	if r.goalReviewer != (agentChoice{}) {
		addChoice(r.goalReviewer.agent, r.goalReviewer.model)
	}
	return choices
}

// createRoles creates a worker, and a planner if one is or may become required. It fails at once if this machine cannot
// run an agent or a model, so that nothing is spent on a mission that could not finish.
func createRoles(ctx context.Context, launcher Launcher, options RoleOptions, requirements roleRequirements) ([]Role, error) {
	for _, choice := range requirements.listTaskAgents() {
		if err := launcher.CheckAgent(choice.agent, choice.model); err != nil {
			return nil, submission.NewInputError(err)
		}
	}
	worker, err := launcher.NewWorker(ctx, options)
	if err != nil {
		return nil, err
	}
	if requirements.needsPlanner {
		if err := launcher.CheckAgent(requirements.settings.Agent, requirements.settings.Model); err != nil {
			return nil, submission.NewInputError(err)
		}
	} else if !requirements.hasGoal || !requirements.usesModel() {
		return []Role{worker}, nil
	}
	options.Slots = DefaultPlannerSlots
	planner, err := launcher.NewPlanner(ctx, options)
	return []Role{worker, planner}, err
}
