package web

import (
	"context"
	"net/http"
)

// resolveMissionID returns an error with the status 404 if prefix matches no mission or several.
func (s *server) resolveMissionID(ctx context.Context, prefix string) (string, error) {
	missionID, err := s.client.ResolveMissionID(ctx, prefix)
	if getHTTPStatus(err) == http.StatusConflict {
		err = &statusError{http.StatusNotFound, err}
	}
	return missionID, err
}

// getTaskID returns the task id in the request's path, or "". HTTP clients normalize the segments "." and "..",
// even if they are escaped, so those two ids are sent with a trailing space, which no id has.
func getTaskID(r *http.Request) string {
	taskID := r.PathValue("task")
	if taskID == ". " || taskID == ".. " {
		return taskID[:len(taskID)-1]
	}
	return taskID
}

func newTaskNotFoundError(missionID, taskID string) error {
	return newStatusErrorf(http.StatusNotFound, "mission %s has no task %q", missionID, taskID)
}
