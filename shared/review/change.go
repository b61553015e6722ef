package review

import (
	"context"

	"github.com/muster/muster/shared/job"
)

var changeVerdictTool = VerdictTool{
	Name: "submit_review", Description: "Give your verdict on the change. This ends the review.", Approve: "approve", Reject: "revise",
}

// changePromptData is the data of the template change.md.
type changePromptData struct {
	*job.ChangeReview
	Goal string
	// Diff is part PartNumber, counted from 1, of PartCount.
	Diff                  string
	PartNumber, PartCount int
	Files                 []string
}

func newChangeSubject(ctx context.Context, input Input) (Subject, error) {
	guide, err := readGuide(input)
	if err != nil {
		return Subject{}, err
	}
	diff, err := loadDiff(ctx, input)
	if err != nil {
		return Subject{}, err
	}
	subject := Subject{Tool: changeVerdictTool, OmittedFiles: diff.omittedFiles}
	subject.Instructions, err = renderPrompt("change_instructions.md", guide)
	if err != nil {
		return Subject{}, err
	}
	for i, part := range diff.parts {
		prompt, err := renderPrompt("change.md", changePromptData{
			ChangeReview: input.Change, Goal: input.Goal, Diff: part, PartNumber: i + 1, PartCount: len(diff.parts), Files: diff.files,
		})
		if err != nil {
			return Subject{}, err
		}
		subject.Prompts = append(subject.Prompts, prompt)
	}
	return subject, nil
}
