package client

import (
	"context"
	"errors"
	"fmt"

	"github.com/muster/muster/coordinator"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/mirror"
)

// SubmitRequest is a new mission, and the local checkouts that contain its base commits.
type SubmitRequest struct {
	coordinator.Submission
	Checkouts Checkouts
}

// FormatRepoPrefix returns "NAME: " for a message about target, or "" if the mission does not name its repositories.
func FormatRepoPrefix(target *mission.Target) string {
	if target.Name == "" {
		return ""
	}
	return target.Name + ": "
}

// Submit uploads the objects of the base commits and their history that are not stored yet, and starts the mission.
func (c *Client) Submit(ctx context.Context, request *SubmitRequest) error {
	err := c.uploadAndSubmit(ctx, request)
	// With a key, the copied files may belong to a mission that another submitter has started.
	if _, refused := errors.AsType[*job.RefusedError](err); refused && request.Config.Key == "" {
		_ = c.bus.DeleteCopies(ctx, request.Config.ID) // on failure, gc deletes them
	}
	return err
}

func (c *Client) uploadAndSubmit(ctx context.Context, request *SubmitRequest) error {
	summaries, err := c.ListMissions(ctx)
	if err != nil {
		return err
	}
	if !c.bus.Ping(ctx, c.bus.CoordinatorAddress()) {
		return bus.ErrNoCoordinator
	}
	for i, target := range request.Config.Targets() {
		if _, err := c.IdentifyRepository(ctx, request.Checkouts[i]); err != nil {
			return err
		}
		var previousBases []mirror.MissionBase
		for _, s := range summaries {
			if base := s.GetBaseCommit(target.Repo); base != "" {
				previousBases = append(previousBases, mirror.MissionBase{Mission: s.ID, Commit: base})
			}
		}
		base := mirror.MissionBase{Mission: request.Config.ID, Commit: target.Base}
		if err := mirror.Upload(ctx, c.bus, request.Checkouts[i], base, previousBases); err != nil {
			return fmt.Errorf("%s%w", FormatRepoPrefix(target), err)
		}
		if err := c.uploadCopies(ctx, request.Config.ID, target, request.Checkouts[i]); err != nil {
			return err
		}
	}
	request.Config.By = c.actor
	_, err = bus.Call(ctx, c.bus, c.bus.CoordinatorAddress(), coordinator.Submit, request.Submission)
	return err
}
