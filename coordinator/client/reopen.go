package client

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/muster/muster/coordinator"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/git/checkout"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

// The commands in this file can give new work to a mission that has ended. So each request has the loaded Mission,
// which is not modified, and its Checkouts from FindCheckouts. RequestID is an optional idempotency key.

// RetryRequest is the argument of Retry.
type RetryRequest struct {
	Mission   *mission.Mission
	Checkouts Checkouts
	RequestID string
	// TaskID is empty to retry every task that did not land.
	TaskID string
	// Hint is passed to the next attempts.
	Hint string
}

// Retry gives new attempts to unsuccessful tasks, and to the tasks that were skipped because of them.
func (c *Client) Retry(ctx context.Context, request RetryRequest) error {
	if err := c.prepareReopen(ctx, request.Mission, request.Checkouts); err != nil {
		return err
	}
	body := coordinator.ControlRequest{ID: request.RequestID, Task: request.TaskID, Text: request.Hint}
	return c.sendCommand(ctx, request.Mission.ID, coordinator.Retry, body)
}

// ReplanRequest is the argument of Replan.
type ReplanRequest struct {
	Mission   *mission.Mission
	Checkouts Checkouts
	RequestID string
	// Text says what should change.
	Text string
}

// Replan has planners change the tasks that have not started, and add others.
func (c *Client) Replan(ctx context.Context, request ReplanRequest) error {
	if err := c.prepareReopen(ctx, request.Mission, request.Checkouts); err != nil {
		return err
	}
	return c.sendCommand(ctx, request.Mission.ID, coordinator.Replan, coordinator.ControlRequest{ID: request.RequestID, Text: request.Text})
}

// ResumeRequest is the argument of Resume.
type ResumeRequest struct {
	Mission   *mission.Mission
	Checkouts Checkouts
	RequestID string
}

// Resume continues a mission that is paused, was interrupted, or has had a fatal failure. It has no effect on any other.
func (c *Client) Resume(ctx context.Context, request ResumeRequest) error {
	m := request.Mission
	var err error
	switch {
	case m.HasFatalFailure():
		err = c.prepareReopen(ctx, m, request.Checkouts)
	case m.State == mission.StatePaused || m.Interrupted:
		_, err = c.ReconcileRefs(ctx, m, request.Checkouts)
	// A request with a key is always sent, so that its repetition cannot end a later pause.
	case request.RequestID == "":
		return nil
	}
	if err != nil {
		return err
	}
	return c.sendCommand(ctx, m.ID, coordinator.Resume, coordinator.ControlRequest{ID: request.RequestID})
}

// RollbackRequest is the argument of Rollback.
type RollbackRequest struct {
	Mission   *mission.Mission
	Checkouts Checkouts
	// Undo selects the tasks. The zero value selects all.
	Undo mission.RollbackScope
}

// Rollback starts to revert landed tasks. The revert commits land once they have passed the gate.
func (c *Client) Rollback(ctx context.Context, request RollbackRequest) error {
	if err := c.prepareReopen(ctx, request.Mission, request.Checkouts); err != nil {
		return err
	}
	return c.sendCommand(ctx, request.Mission.ID, coordinator.RollBack, coordinator.ControlRequest{RollbackScope: request.Undo})
}

// AttachRequest is the argument of Attach.
type AttachRequest struct {
	Mission   *mission.Mission
	Checkouts Checkouts
	// Deadline replaces the mission's deadline. If it is zero, a deadline in the future is kept.
	Deadline time.Time
}

// Attach continues a mission that was submitted again with the same key. It has no effect on one that ran to its end.
func (c *Client) Attach(ctx context.Context, request AttachRequest) error {
	m := request.Mission
	if m.State.IsTerminal() && !m.WasAborted() {
		return nil
	}
	// The coordinator that loads an overdue mission ends it and deletes its copied files, which must happen
	// before prepareReopen uploads them again.
	if !m.State.IsTerminal() && !m.Deadline.IsZero() && time.Now().After(m.Deadline) {
		_ = c.Cancel(ctx, CancelRequest{MissionID: m.ID}) // refused, because the deadline ends the mission first
		var err error
		m, err = c.LoadMission(ctx, m.ID)
		if err != nil {
			return err
		}
	}
	if err := c.prepareReopen(ctx, m, request.Checkouts); err != nil {
		return err
	}
	return c.sendCommand(ctx, m.ID, coordinator.Attach, coordinator.ControlRequest{Deadline: request.Deadline})
}

// AddTasksRequest is the argument of AddTasks.
type AddTasksRequest struct {
	Mission *mission.Mission
	Tasks   []spec.Task
	// Reopen permits a mission that has ended. Checkouts is used only with it.
	Reopen    bool
	Checkouts Checkouts
}

// AddTasks adds tasks to a mission. They share its budget and its branch.
func (c *Client) AddTasks(ctx context.Context, request AddTasksRequest) error {
	m := request.Mission
	if request.Reopen {
		if err := c.prepareReopen(ctx, m, request.Checkouts); err != nil {
			return err
		}
	}
	if err := spec.CheckAgents(m.Settings, request.Tasks); err != nil {
		return job.Refusef("%v", err)
	}
	body := mission.AddTasksRequest{ID: rand.Text(), By: c.actor, Tasks: request.Tasks, Reopen: request.Reopen}
	_, err := bus.CallOwner(ctx, c.bus, m.ID, coordinator.AddTasks, body)
	return err
}

// prepareReopen reconciles the log with the refs, checks that new commits could be fetched, and uploads the
// copied files again, which were deleted when the mission ended.
func (c *Client) prepareReopen(ctx context.Context, m *mission.Mission, checkouts Checkouts) error {
	m, err := c.ReconcileRefs(ctx, m, checkouts)
	if err != nil {
		return err
	}
	for i, repo := range m.Repos {
		userCheckout := checkouts.getCheckout(i)
		if userCheckout != nil {
			if err := checkBranchNotAhead(ctx, userCheckout, m.ID, repo); err != nil {
				return err
			}
		}
		if !m.State.IsTerminal() || len(repo.Settings.Copy) == 0 {
			continue
		}
		if userCheckout == nil {
			return job.Refusef("the mission's copied files (%s) were removed when it ended: run this in its repository, which has them",
				job.SummarizeNames(repo.Settings.Copy))
		}
		if err := c.uploadCopies(ctx, m.ID, &repo.Target, userCheckout); err != nil {
			return err
		}
	}
	return nil
}

// checkBranchNotAhead refuses a result branch that has commits after the mission's head, because new work could
// then not be fetched by a fast-forward.
func checkBranchNotAhead(ctx context.Context, userCheckout *checkout.Checkout, missionID string, r *mission.Repo) error {
	current, err := userCheckout.ResolveCommit(ctx, "refs/heads/"+r.Branch)
	if err != nil || current == "" {
		return err
	}
	if head, err := userCheckout.ResolveCommit(ctx, r.BranchHead()); err != nil || head == "" {
		return err
	}
	if isBehind, err := userCheckout.IsAncestor(ctx, current, r.BranchHead()); isBehind || err != nil {
		return err
	}
	return job.Refusef("the branch %s has commits that came after mission %s, so the mission can no longer move it: "+
		"use git revert, or start a new mission with --branch %[1]s", r.Branch, missionID)
}
