package client

import (
	"context"
	"errors"
	"slices"

	"github.com/muster/muster/coordinator/eventlog"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/status"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/job"
)

// ListJobs returns the record of every job of a mission, in start order. It reads the whole log.
func (c *Client) ListJobs(ctx context.Context, missionID string) ([]*status.JobRecord, error) {
	var history status.JobHistory
	_, err := eventlog.ScanEvents(ctx, c.bus, missionID, func(e *mission.Event) { history.Apply(e) })
	return history.Records(), err
}

func (c *Client) listTaskJobs(ctx context.Context, missionID, taskID string) ([]*status.JobRecord, error) {
	var history status.JobHistory
	err := eventlog.ScanTaskJobs(ctx, c.bus, missionID, taskID, func(e *mission.Event) { history.Apply(e) })
	return history.Records(), err
}

// GetTaskLogs returns the output of a task's attempts, and of the gate runs in which it was the suspect or the last change.
// It omits interrupted gate runs. taskID may be status.GoalReviewLogID.
func (c *Client) GetTaskLogs(ctx context.Context, missionID, taskID string) ([]status.JobLog, error) {
	records, err := c.listTaskJobs(ctx, missionID, taskID)
	if err != nil {
		return nil, err
	}
	if len(records) == 0 && taskID == status.GoalReviewLogID {
		records, err = c.ListJobs(ctx, missionID)
		if err != nil {
			return nil, err
		}
		records = slices.DeleteFunc(records, func(record *status.JobRecord) bool { return record.Kind != job.KindReview || record.TaskID != "" })
	}
	logs := []status.JobLog{}
	if len(records) == 0 || taskID == "" {
		return logs, c.checkTaskExists(ctx, missionID, taskID)
	}
	for _, record := range records {
		if record.Kind == job.KindGate && record.Failure != nil && record.Failure.Cause == job.CauseInterrupted {
			continue
		}
		output, err := c.getJobOutput(ctx, missionID, record)
		if err != nil {
			return nil, err
		}
		logs = append(logs, status.NewJobLog(record, output))
	}
	return logs, nil
}

func (c *Client) checkTaskExists(ctx context.Context, missionID, taskID string) error {
	reader, err := c.OpenMission(ctx, missionID)
	if err != nil {
		return err
	}
	_, err = reader.Mission.FindTask(taskID)
	return err
}

func (c *Client) getJobOutput(ctx context.Context, missionID string, record *status.JobRecord) (string, error) {
	if record.IsRunning() {
		output, _, err := c.GetLiveOutput(ctx, missionID, record.ID)
		return output, err
	}
	output, err := c.bus.GetBlob(ctx, record.Output)
	return string(output), err
}

// GetLiveOutput requests from a job's worker the output that the job has written so far.
func (c *Client) GetLiveOutput(ctx context.Context, missionID string, jobID job.ID) (text string, isRunning bool, err error) {
	output, err := bus.Call(ctx, c.bus, bus.RunnerAddress(missionID, jobID), job.ReadOutput, job.Empty{})
	if errors.Is(err, bus.ErrNoResponders) {
		return "", false, nil
	}
	return string(output), err == nil, err
}
