package mcp

import (
	"context"

	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/session"
	"github.com/muster/muster/coordinator/submission"
	"github.com/muster/muster/shared/spec/loader"
)

// Host gives the tools access to the missions of one repository, and runs those missions if there is no hub.
type Host interface {
	// ListMissions returns the repository's missions, newest first.
	ListMissions(ctx context.Context) ([]mission.Summary, error)
	// PrepareDraft loads a mission as muster run does. StartMission submits it and runs it in the background.
	PrepareDraft(ctx context.Context, file []byte, flags loader.Flags) (*submission.Draft, error)
	StartMission(ctx context.Context, draft *submission.Draft) error
	// WithMission calls handle with the mission whose id starts with prefix, or with the latest if prefix is empty.
	WithMission(ctx context.Context, prefix string, access Access, handle func(Target) error) error
	// GetRunner returns the background run of a mission that this host has started or resumed, and nil for any other.
	// It restarts a run that has ended, because a user may have unblocked the mission since.
	GetRunner(missionID string) *session.BackgroundRun
}

// Access is what a tool requires of the host.
type Access int

// The levels of access. Each includes the previous one.
const (
	AccessRead Access = iota
	// AccessControl requires a coordinator.
	AccessControl
	// AccessRun also runs the mission after the call.
	AccessRun
)

// Target is a client, and the state of a mission at the start of a tool call.
type Target struct {
	*client.Client
	Mission *mission.Mission
	// Checkouts is set only with AccessRun.
	Checkouts client.Checkouts
}
