package mcp

import (
	"context"
	"slices"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/truncate"
)

type listInput struct {
	Cursor string `json:"cursor,omitempty" jsonschema:"The next_cursor of the page before"`
}

type missionPage struct {
	Missions   []missionListItem `json:"missions,omitempty"`
	NextCursor string            `json:"next_cursor,omitempty"`
}

type missionListItem struct {
	ID          string        `json:"id"`
	State       mission.State `json:"state"`
	Title       string        `json:"title"`
	Branch      string        `json:"branch"`
	Created     time.Time     `json:"created"`
	TaskCount   int           `json:"tasks"`
	LandedCount int           `json:"landed"`
	ActionCount int           `json:"needs,omitempty"`
}

func (s *server) listMissions(ctx context.Context, _ *sdk.CallToolRequest, in listInput) (out missionPage, err error) {
	summaries, err := s.ListMissions(ctx)
	if err != nil {
		return out, err
	}
	if in.Cursor != "" {
		index := slices.IndexFunc(summaries, func(m mission.Summary) bool { return m.ID == in.Cursor })
		if index < 0 {
			return out, job.Refusef("the cursor %q matches no mission; repeat the call without a cursor", in.Cursor)
		}
		summaries = summaries[index:]
	}
	if len(summaries) > pageSize {
		out.NextCursor = summaries[pageSize].ID
		summaries = summaries[:pageSize]
	}
	for _, m := range summaries {
		out.Missions = append(out.Missions, missionListItem{
			ID: m.ID, State: m.State, Title: truncate.Middle(m.Title, maxLineBytes), Branch: m.Branch, Created: m.Created,
			TaskCount: m.Tasks, LandedCount: m.Landed, ActionCount: m.PendingActionCount,
		})
	}
	return out, nil
}
