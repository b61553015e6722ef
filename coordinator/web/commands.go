package web

import (
	"context"
	"net/http"

	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/job"
)

// commandHandler passes a parsed request to the client.
type commandHandler func(s *server, ctx context.Context, request *commandRequest) error

// command is one endpoint under POST.
type command struct {
	handle          commandHandler
	requiresVersion bool
	requiresAmount  bool
}

// No name is in both maps. An HTTP client normalizes tasks/../retry to a mission's path, which must then not match.
var (
	missionCommands = map[string]command{
		"pause":       {handle: (*server).pauseMission},
		"resume":      {handle: (*server).resumeMission},
		"cancel":      {handle: (*server).cancelMission},
		"replan":      {handle: (*server).replanMission},
		"retry-all":   {handle: (*server).retryTasks},
		"raise-total": {handle: (*server).raiseBudget, requiresAmount: true},
	}
	taskCommands = map[string]command{
		"approve": {handle: (*server).approveTask, requiresVersion: true},
		"reject":  {handle: (*server).rejectTask, requiresVersion: true},
		"answer":  {handle: (*server).answerQuestion, requiresVersion: true},
		"tell":    {handle: (*server).sendMessage},
		"retry":   {handle: (*server).retryTasks},
		"raise":   {handle: (*server).raiseBudget, requiresAmount: true},
	}
)

// runCommand returns once the command's events are in the log.
func (s *server) runCommand(r *http.Request) (job.Empty, error) {
	ctx := r.Context()
	selected, err := findCommand(r)
	if err != nil {
		return job.Empty{}, err
	}
	request, err := parseCommandRequest(r, selected)
	if err != nil {
		return job.Empty{}, err
	}
	request.missionID, err = s.resolveMissionID(ctx, r.PathValue("mission"))
	if err != nil {
		return job.Empty{}, err
	}
	if request.taskID != "" {
		if err := s.checkTaskExists(ctx, request.missionID, request.taskID); err != nil {
			return job.Empty{}, err
		}
	}
	return job.Empty{}, s.host.WithCoordinator(ctx, func() error { return selected.handle(s, ctx, request) })
}

func findCommand(r *http.Request) (command, error) {
	commands := missionCommands
	if getTaskID(r) != "" {
		commands = taskCommands
	}
	name := r.PathValue("command")
	selected, found := commands[name]
	if !found {
		return command{}, newStatusErrorf(http.StatusNotFound, "there is no command %q at this path; docs/api.md lists the commands", name)
	}
	return selected, nil
}

func (s *server) pauseMission(ctx context.Context, request *commandRequest) error {
	return s.client.Pause(ctx, client.PauseRequest{MissionID: request.missionID, RequestID: request.id})
}

func (s *server) cancelMission(ctx context.Context, request *commandRequest) error {
	return s.client.Cancel(ctx, client.CancelRequest{MissionID: request.missionID, RequestID: request.id})
}

func (s *server) resumeMission(ctx context.Context, request *commandRequest) error {
	return s.withMission(ctx, request.missionID, func(m *mission.Mission) error {
		return s.client.Resume(ctx, client.ResumeRequest{Mission: m, Checkouts: client.FindCheckouts(ctx, m, s.checkout), RequestID: request.id})
	})
}

func (s *server) retryTasks(ctx context.Context, request *commandRequest) error {
	return s.withMission(ctx, request.missionID, func(m *mission.Mission) error {
		return s.client.Retry(ctx, client.RetryRequest{
			Mission: m, Checkouts: client.FindCheckouts(ctx, m, s.checkout), RequestID: request.id, TaskID: request.taskID, Hint: request.text,
		})
	})
}

func (s *server) replanMission(ctx context.Context, request *commandRequest) error {
	return s.withMission(ctx, request.missionID, func(m *mission.Mission) error {
		return s.client.Replan(ctx, client.ReplanRequest{Mission: m, Checkouts: client.FindCheckouts(ctx, m, s.checkout), RequestID: request.id, Text: request.text})
	})
}

func (s *server) raiseBudget(ctx context.Context, request *commandRequest) error {
	return s.client.RaiseBudget(ctx, client.RaiseBudgetRequest{
		MissionID: request.missionID, RequestID: request.id, TaskID: request.taskID, Amount: request.amount,
	})
}

func (s *server) approveTask(ctx context.Context, request *commandRequest) error {
	return s.client.Approve(ctx, client.ApproveRequest{
		MissionID: request.missionID, RequestID: request.id, TaskID: request.taskID, Version: request.version,
	})
}

func (s *server) rejectTask(ctx context.Context, request *commandRequest) error {
	return s.client.Reject(ctx, client.RejectRequest{
		MissionID: request.missionID, RequestID: request.id, TaskID: request.taskID, Version: request.version, Reason: request.text,
	})
}

func (s *server) answerQuestion(ctx context.Context, request *commandRequest) error {
	return s.client.Answer(ctx, client.AnswerRequest{
		MissionID: request.missionID, RequestID: request.id, TaskID: request.taskID, Version: request.version, Text: request.text,
	})
}

func (s *server) sendMessage(ctx context.Context, request *commandRequest) error {
	return s.client.SendMessage(ctx, client.SendMessageRequest{
		MissionID: request.missionID, RequestID: request.id, TaskID: request.taskID, Text: request.text, Priority: request.priority, TTL: request.ttl,
	})
}
