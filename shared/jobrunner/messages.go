package jobrunner

import (
	"context"
	"crypto/rand"

	"github.com/muster/muster/shared/job"
)

// SendMessage sends an agent's message, and returns the ids of the recipient tasks.
func (j *Job) SendMessage(ctx context.Context, request job.SendMessageRequest) ([]string, error) {
	request.JobID = j.JobID
	request.ID = rand.Text()
	request.Text = j.Redact(request.Text)
	return callOwner(ctx, j, job.SendMessage, request)
}

// ReadMessages returns the page of the task's inbox that follows the cursor after.
func (j *Job) ReadMessages(ctx context.Context, after job.InboxCursor) (job.InboxPage, error) {
	page, err := callOwner(ctx, j, job.ReadMessages, job.InboxRequest{JobID: j.JobID, After: after})
	for i := range page.Messages {
		page.Messages[i].Text = j.Redact(page.Messages[i].Text)
	}
	return page, err
}

// RecordLesson stores a lesson for later jobs in the job's repository.
func (j *Job) RecordLesson(ctx context.Context, text string) error {
	_, err := callOwner(ctx, j, job.RecordLesson, job.LessonRequest{JobID: j.JobID, Text: j.Redact(text)})
	return err
}
