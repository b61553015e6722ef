package mcp

import (
	"context"
	"strings"
	"time"

	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/coordinator/status"
	"github.com/muster/muster/shared/spec"
)

func (s *server) registerCommandTools() {
	registerTool(s, "submit", false, "Start a mission from a goal, which planners turn into tasks, or from a mission file. It spends the user's money. "+
		"It returns at once; call wait next.", s.submitMission)
	registerCommandTool(s, "answer", AccessRun, "Answer the question of a task's agent. Ask the user unless you are sure.", answerQuestion)
	registerCommandTool(s, "tell", AccessControl, "Send a task's agent an instruction, which it reads at its next turn.", sendMessage)
	registerCommandTool(s, "retry", AccessRun, "Give a task that did not land new attempts, within the mission's budget.", retryTasks)
	registerCommandTool(s, "replan", AccessRun, "Have planners change the tasks that have not started, or add to a mission that has ended, within its budget.", replanMission)
	registerCommandTool(s, "resume", AccessRun, "Go on with a mission that was paused or stopped, or that nothing runs, and update its branch.", resumeMission)
	registerCommandTool(s, "pause", AccessControl, "Start no more attempts. Those under way finish and land.", pauseMission)
	registerCommandTool(s, "cancel", AccessControl, "End a mission now. What has landed stays.", cancelMission)
	if s.policy.AllowApprove {
		registerCommandTool(s, "approve", AccessRun, "Let a change or a plan that waits go on. Read its diff first.", approveTask)
		registerCommandTool(s, "reject", AccessRun, "Turn down a change or a plan that waits, which fails its task. For one task of a waiting plan, give that task and the plan's version.", rejectTask)
	}
	if s.policy.AllowSpend {
		registerCommandTool(s, "raise_budget", AccessRun, "Let a mission, or one task, spend more.", raiseBudget)
	}
}

// registerCommandTool registers a tool that sends a command, and then returns the mission's overview.
func registerCommandTool[In missionScoped](s *server, name string, access Access, description string, command func(context.Context, Target, In) error) {
	registerMissionTool(s, name, access, false, description, func(ctx context.Context, t Target, in In) (missionOverview, error) {
		if err := command(ctx, t, in); err != nil {
			return missionOverview{}, err
		}
		m, err := t.RefreshMission(ctx, t.Mission)
		if err != nil {
			return missionOverview{}, err
		}
		return newMissionOverview(m, status.Describe(m), ""), nil
	})
}

type answerInput struct {
	taskInput
	Version string `json:"version" jsonschema:"The version of the need, as status gives it"`
	Text    string `json:"text"`
}

func answerQuestion(ctx context.Context, t Target, in answerInput) error {
	return t.Answer(ctx, client.AnswerRequest{MissionID: t.Mission.ID, TaskID: in.Task, Version: in.Version, Text: in.Text})
}

type tellInput struct {
	taskInput
	Text     string `json:"text"`
	Priority string `json:"priority,omitempty" jsonschema:"CRITICAL, HIGH, NORMAL (the default), LOW or BACKGROUND: the order in which messages are read"`
	TTL      int32  `json:"ttl_seconds,omitempty" jsonschema:"How long the message may wait to be read. By default, a day"`
}

func sendMessage(ctx context.Context, t Target, in tellInput) error {
	return t.SendMessage(ctx, client.SendMessageRequest{
		MissionID: t.Mission.ID, TaskID: in.Task, Text: in.Text, Priority: spec.Priority(strings.ToUpper(in.Priority)), TTL: time.Duration(in.TTL) * time.Second,
	})
}

type retryInput struct {
	missionInput
	Task string `json:"task_id,omitempty" jsonschema:"By default, every task that did not land"`
	Hint string `json:"hint,omitempty" jsonschema:"What the next attempts should know"`
}

func retryTasks(ctx context.Context, t Target, in retryInput) error {
	return t.Retry(ctx, client.RetryRequest{Mission: t.Mission, Checkouts: t.Checkouts, TaskID: in.Task, Hint: in.Hint})
}

type replanInput struct {
	missionInput
	Text string `json:"text" jsonschema:"What should change"`
}

func replanMission(ctx context.Context, t Target, in replanInput) error {
	return t.Replan(ctx, client.ReplanRequest{Mission: t.Mission, Checkouts: t.Checkouts, Text: in.Text})
}

func resumeMission(ctx context.Context, t Target, _ missionInput) error {
	return t.Resume(ctx, client.ResumeRequest{Mission: t.Mission, Checkouts: t.Checkouts})
}

func pauseMission(ctx context.Context, t Target, _ missionInput) error {
	return t.Pause(ctx, client.PauseRequest{MissionID: t.Mission.ID})
}

func cancelMission(ctx context.Context, t Target, _ missionInput) error {
	return t.Cancel(ctx, client.CancelRequest{MissionID: t.Mission.ID})
}

type decisionInput struct {
	taskInput
	Version string `json:"version" jsonschema:"The version of the diff that you read, so that the verdict is on that one"`
	Reason  string `json:"reason,omitempty" jsonschema:"Why it is rejected. The agent is told if the task is retried"`
}

func approveTask(ctx context.Context, t Target, in decisionInput) error {
	return t.Approve(ctx, client.ApproveRequest{MissionID: t.Mission.ID, TaskID: in.Task, Version: in.Version})
}

func rejectTask(ctx context.Context, t Target, in decisionInput) error {
	return t.Reject(ctx, client.RejectRequest{MissionID: t.Mission.ID, TaskID: in.Task, Version: in.Version, Reason: in.Reason})
}

type raiseInput struct {
	missionInput
	Add  string `json:"add" jsonschema:"Tokens (2M), dollars (5usd), or both with a comma"`
	Task string `json:"task_id,omitempty" jsonschema:"Raise this task's cap, and not the mission's"`
}

func raiseBudget(ctx context.Context, t Target, in raiseInput) error {
	amount, err := spec.ParseBudget(in.Add)
	if err != nil {
		return err
	}
	return t.RaiseBudget(ctx, client.RaiseBudgetRequest{MissionID: t.Mission.ID, TaskID: in.Task, Amount: amount})
}
