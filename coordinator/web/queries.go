package web

import (
	"net/http"
	"slices"
	"strconv"

	"github.com/muster/muster/coordinator/maintenance"
	"github.com/muster/muster/coordinator/mission"
	result "github.com/muster/muster/coordinator/report"
	"github.com/muster/muster/coordinator/stats"
	"github.com/muster/muster/coordinator/status"
	"github.com/muster/muster/shared/job"
)

// withReport passes to handle the report of the mission in the request's path. If the path has a task, that must exist.
func withReport[T any](s *server, handle func(*http.Request, *status.Report) (T, error)) func(*http.Request) (T, error) {
	return func(r *http.Request) (T, error) {
		var zero T
		missionID, err := s.resolveMissionID(r.Context(), r.PathValue("mission"))
		if err != nil {
			return zero, err
		}
		report, err := s.getReport(r.Context(), missionID)
		if err != nil {
			return zero, err
		}
		if taskID := getTaskID(r); taskID != "" && report.FindTask(taskID) == nil {
			return zero, newTaskNotFoundError(missionID, taskID)
		}
		return handle(r, report)
	}
}

// withTask passes to handle the id of the mission in the request's path, if it has the path's task.
func withTask[T any](s *server, handle func(r *http.Request, missionID string) (T, error)) func(*http.Request) (T, error) {
	return func(r *http.Request) (T, error) {
		var zero T
		missionID, err := s.resolveMissionID(r.Context(), r.PathValue("mission"))
		if err != nil {
			return zero, err
		}
		if err := s.checkTaskExists(r.Context(), missionID, getTaskID(r)); err != nil {
			return zero, err
		}
		return handle(r, missionID)
	}
}

func showMission(_ *http.Request, report *status.Report) (status.Overview, error) {
	return report.Overview, nil
}

func listTasks(r *http.Request, report *status.Report) (page[*status.TaskRow], error) {
	return paginate(r, report.Tasks, formatSortKey)
}

func listJobs(r *http.Request, report *status.Report) (page[*status.JobSpan], error) {
	return paginate(r, report.Jobs, formatSortKey)
}

func listErrors(r *http.Request, report *status.Report) (page[*status.ErrorGroup], error) {
	return paginate(r, report.Errors, formatSortKey)
}

func listPendingActions(r *http.Request, report *status.Report) (page[status.Action], error) {
	return paginateActions(r, slices.Clone(report.Actions))
}

func showTask(r *http.Request, report *status.Report) (status.TaskDetails, error) {
	return report.FindTask(getTaskID(r)).GetDetails(), nil
}

func (s *server) listTaskLogs(r *http.Request, missionID string) (page[status.JobLog], error) {
	logs, err := s.client.GetTaskLogs(r.Context(), missionID, getTaskID(r))
	if err != nil {
		return page[status.JobLog]{}, err
	}
	return paginate(r, logs, func(i int) string { return formatSortKey(int64(logs[i].ID)) })
}

type outputResponse struct {
	Output string `json:"output"`
}

func (s *server) showJobOutput(r *http.Request) (outputResponse, error) {
	missionID, err := s.resolveMissionID(r.Context(), r.PathValue("mission"))
	if err != nil {
		return outputResponse{}, err
	}
	jobID, err := strconv.ParseInt(r.PathValue("job"), 10, 64)
	if err != nil {
		return outputResponse{}, newStatusErrorf(http.StatusBadRequest, "the job in the path must be an attempt_id, which is a number")
	}
	output, isRunning, err := s.client.GetLiveOutput(r.Context(), missionID, job.ID(jobID))
	if err == nil && !isRunning {
		err = newStatusErrorf(http.StatusNotFound, "job %d is not running; its task's logs have the output of jobs that ended", jobID)
	}
	return outputResponse{output}, err
}

type diffResponse struct {
	Diff string `json:"diff"`
	// Version identifies the diff in an approve or reject request. It is empty if the diff does not await approval.
	Version string `json:"version,omitempty"`
}

func (s *server) showDiff(r *http.Request, missionID string) (diffResponse, error) {
	ctx := r.Context()
	var response diffResponse
	err := s.host.WithCoordinator(ctx, func() error {
		return s.withMission(ctx, missionID, func(m *mission.Mission) error {
			patch, version, err := s.client.GetVersionedDiff(ctx, m, getTaskID(r))
			response = diffResponse{Diff: string(patch), Version: version}
			return err
		})
	})
	return response, err
}

func (s *server) showResult(r *http.Request) (document result.Document, err error) {
	missionID, err := s.resolveMissionID(r.Context(), r.PathValue("mission"))
	if err != nil {
		return document, err
	}
	err = s.withMission(r.Context(), missionID, func(m *mission.Mission) error {
		document = result.Build(m)
		return nil
	})
	return document, err
}

func (s *server) showFleet(r *http.Request) (maintenance.Fleet, error) {
	return s.host.GetFleet(r.Context())
}

func (s *server) showStats(r *http.Request) (stats.Stats, error) {
	repoID := r.URL.Query().Get("repo")
	if repoID == "" {
		return s.client.GetStats(r.Context())
	}
	return s.client.GetStats(r.Context(), repoID)
}
