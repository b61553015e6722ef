package session

import (
	"context"

	"github.com/muster/muster/coordinator/eventlog"
	"github.com/muster/muster/coordinator/mission"
)

// View displays the progress of a Run. Its methods are called from one goroutine.
type View interface {
	// ShowUpdate displays a record of the log, or the passing of time if update has no events.
	ShowUpdate(ctx context.Context, update eventlog.Update)
	// PromptUser lets the view ask the user about the pending actions of m, without blocking. It returns true while a
	// prompt is open or m does not reflect a reply yet, and the run then continues even if m is quiescent.
	PromptUser(ctx context.Context, m *mission.Mission) (busy bool)
	Close()
}

// ViewOptions describe the run that a View displays.
type ViewOptions struct {
	Session   *Session
	MissionID string
	// AllowPrompts is false if the run only observes the mission.
	AllowPrompts bool
}

// ViewFactory creates a View. A run calls it again after a takeover.
type ViewFactory func(ViewOptions) View

// nopView is the View of a run without a display.
type nopView struct{}

func (nopView) ShowUpdate(context.Context, eventlog.Update)       {}
func (nopView) PromptUser(context.Context, *mission.Mission) bool { return false }
func (nopView) Close()                                            {}
