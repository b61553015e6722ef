package review

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/muster/muster/shared/git/store"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/planning"
	"github.com/muster/muster/shared/truncate"
)

var goalVerdictTool = VerdictTool{
	Name: "submit_goal_review", Description: "Give your verdict on whether the goal is met. This ends the review.", Approve: "met", Reject: "unmet",
}

// Repo is one of the repositories of a mission that has several.
type Repo struct {
	Name  string
	Store *store.Store
	// Base is the mission's base commit in the repository, and Commit is the reviewed one.
	Base, Commit string
}

// goalPromptData is the data of the template goal.md.
type goalPromptData struct {
	*job.GoalReview
	Goal, ProgressText string
	// Diff is part PartNumber, counted from 1, of PartCount.
	Diff                  string
	PartNumber, PartCount int
	Files, OmittedFiles   []string
	HasSeveralRepos       bool
}

// newGoalSubject has the first conversation judge the goal as a whole, with the summaries. Each further one looks only
// for faults in its part of the diff.
func newGoalSubject(ctx context.Context, input Input) (Subject, error) {
	patch, err := loadGoalPatch(ctx, input)
	if err != nil {
		return Subject{}, err
	}
	patch, droppedFiles := dropLargestFiles(patch, maxDiffBytes)
	diff := splitPatch(patch, input.getPartBytes())
	data := goalPromptData{
		GoalReview: input.GoalReview, Goal: input.Goal, PartCount: len(diff.parts), Files: diff.files,
		OmittedFiles: append(droppedFiles, diff.omittedFiles...), HasSeveralRepos: len(input.OtherRepos) > 0,
	}
	subject := Subject{Tool: goalVerdictTool, OmittedFiles: data.OmittedFiles}
	subject.Instructions, err = renderPrompt("goal_instructions.md", data)
	if err != nil {
		return Subject{}, err
	}
	progressText, err := planning.RenderProgress(input.GoalReview.Progress)
	if err != nil {
		return Subject{}, err
	}
	data.ProgressText = truncate.Middle(input.Redact(progressText), input.getPartBytes())
	for i, part := range diff.parts {
		data.Diff = part
		data.PartNumber = i + 1
		prompt, err := renderPrompt("goal.md", data)
		if err != nil {
			return Subject{}, err
		}
		subject.Prompts = append(subject.Prompts, prompt)
	}
	return subject, nil
}

// listRepos returns all repositories of the review. A mission's only repository has no name.
func (input Input) listRepos() []Repo {
	first := Repo{Store: input.Store, Base: input.DiffBase, Commit: input.Commit}
	if len(input.OtherRepos) > 0 {
		first.Name = input.GoalReview.Repo
	}
	return append([]Repo{first}, input.OtherRepos...)
}

// loadGoalPatch returns the redacted diffs of all repositories, with each path below its repository's name.
func loadGoalPatch(ctx context.Context, input Input) (string, error) {
	var patch strings.Builder
	for _, repo := range input.listRepos() {
		text, err := repo.Store.DiffTextInDirectory(ctx, repo.Name, repo.Base, repo.Commit)
		if err != nil {
			return "", err
		}
		patch.WriteString(text)
	}
	return input.Redact(strings.ToValidUTF8(patch.String(), "?")), nil
}

// dropLargestFiles removes the diffs of the largest files from patch, until it has at most maxBytes.
func dropLargestFiles(patch string, maxBytes int) (remaining string, droppedFiles []string) {
	excessBytes := len(patch) - maxBytes
	if excessBytes <= 0 {
		return patch, nil
	}
	sections := splitSections(patch)
	isDropped := map[string]bool{}
	for _, section := range slices.SortedStableFunc(slices.Values(sections), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		if excessBytes <= 0 {
			break
		}
		header, _, _ := strings.Cut(section, "\n")
		droppedFiles = append(droppedFiles, parseFileName(header))
		isDropped[section] = true
		excessBytes -= len(section)
	}
	return strings.Join(slices.DeleteFunc(sections, func(section string) bool { return isDropped[section] }), ""), droppedFiles
}
