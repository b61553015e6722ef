// Package review has a model judge a diff. It builds the prompts and the read-only tools from git, so that the
// built-in loop and an agent program review alike.
//
// A Subject is what is reviewed. It has one prompt for each part of the diff, and each part gets a conversation of its
// own, which ends with a call of the verdict tool. The subject is approved only if every part is.
package review

import (
	"context"
	"fmt"
	"slices"

	"github.com/muster/muster/shared/git/store"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/toolloop"
)

// Input is the input of one review.
type Input struct {
	*job.ReviewPayload
	// Store must contain Base, DiffBase and Commit.
	Store *store.Store
	// Base is the mission's base commit, and Commit is the reviewed one.
	Base, Commit string
	// OtherRepos is set for the review of a goal that spans several repositories.
	OtherRepos []Repo
	// Redact is applied to the prompts and to what the tools read.
	Redact func(string) string
	// InputLimit is the reviewer's maximum input in tokens, or 0 if that is unknown.
	InputLimit int64
}

// Subject is what a reviewer is asked to judge.
type Subject struct {
	// Instructions is the system prompt. It is the same for all reviews of one kind in a repository of a mission, so
	// that providers can cache it.
	Instructions string
	Tool         VerdictTool
	// Prompts has the first message of each conversation.
	Prompts []string
	// OmittedFiles lists the changed files whose content is in no prompt.
	OmittedFiles []string
}

// Conversation is the review of one part of a Subject.
type Conversation struct {
	Instructions, Prompt string
	// ReadTools read the reviewed commit.
	ReadTools []toolloop.Tool
	Verdict   *VerdictRecorder
}

// Reviewer runs a conversation until it has a verdict, or until the model stops.
type Reviewer func(ctx context.Context, conversation Conversation) error

// Run has reviewer judge the subject of input. A reviewer that gives no verdict is a job.CauseTaskFailed failure.
func Run(ctx context.Context, input Input, reviewer Reviewer) (*job.Verdict, error) {
	subject, err := newSubject(ctx, input)
	if err != nil {
		return nil, err
	}
	files, err := input.openFiles()
	if err != nil {
		return nil, err
	}
	readTools := toolloop.Repository{Files: files, Redact: input.Redact}.NewTools()
	combined := &job.Verdict{IsApproved: true, OmittedFiles: subject.OmittedFiles[:min(len(subject.OmittedFiles), maxOmittedFileCount)]}
	var findings, notes []string
	for _, prompt := range subject.Prompts {
		recorder := &VerdictRecorder{VerdictTool: subject.Tool}
		err := reviewer(ctx, Conversation{Instructions: input.Redact(subject.Instructions), Prompt: input.Redact(prompt), ReadTools: readTools, Verdict: recorder})
		switch verdict := recorder.Get(); {
		case verdict == nil && err != nil:
			return nil, err
		case verdict == nil:
			return nil, job.Failf(job.CauseTaskFailed, "the reviewer ended without calling %s", subject.Tool.Name)
		case verdict.IsApproved:
			notes = append(notes, verdict.Findings...)
		default:
			combined.IsApproved = false
			findings = append(findings, verdict.Findings...)
		}
	}
	if combined.IsApproved {
		findings = notes
	}
	combined.Findings = limitFindings(slices.Compact(findings), input.Redact)
	return combined, nil
}

func newSubject(ctx context.Context, input Input) (Subject, error) {
	if input.Change != nil {
		return newChangeSubject(ctx, input)
	}
	if input.GoalReview != nil {
		return newGoalSubject(ctx, input)
	}
	return Subject{}, fmt.Errorf("the review of commit %s has no subject that this worker knows: upgrade Muster", input.Commit)
}
