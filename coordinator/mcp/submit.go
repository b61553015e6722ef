package mcp

import (
	"context"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec/loader"
)

type submitInput struct {
	Goal   string `json:"goal,omitempty" jsonschema:"What to achieve. Planners see only this and the repository, so say all that they need"`
	File   string `json:"mission_file,omitempty" jsonschema:"The text of a mission file, in YAML or JSON. For example: {gate: go test ./..., tasks: [{task_id: A, title: Add a timeout, instructions: What to do, affected_files: [api/client.go], depends_on: [], validation: {test_command: go test ./api}}, {task_id: B, run: a shell command in place of an agent}]}. muster schema prints every key"`
	Budget string `json:"budget,omitempty" jsonschema:"The most to spend, such as 2usd. By default, the repository's whole default budget, of which only a few may be handed out"`
}

type submitOutput struct {
	ID     string   `json:"id"`
	Branch string   `json:"branch"`
	Notes  []string `json:"notes,omitempty"`
}

func (s *server) submitMission(ctx context.Context, _ *sdk.CallToolRequest, in submitInput) (submitOutput, error) {
	if strings.TrimSpace(in.Goal+in.File) == "" {
		return submitOutput{}, job.Refusef("give a goal, or the text of a mission file")
	}
	draft, err := s.PrepareDraft(ctx, []byte(in.File), loader.Flags{Goal: in.Goal, Budget: in.Budget})
	if err != nil {
		return submitOutput{}, err
	}
	refund, err := s.policy.authorizeSubmission(&draft.Submission)
	if err != nil {
		return submitOutput{}, err
	}
	if err := s.StartMission(ctx, draft); err != nil {
		refund(err)
		return submitOutput{}, err
	}
	return submitOutput{draft.Config.ID, draft.Config.Branch, draft.Notes}, nil
}
