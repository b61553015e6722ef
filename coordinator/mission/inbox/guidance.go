package inbox

import (
	"slices"

	"github.com/muster/muster/shared/job"
)

// Question is the latest question that a task's agent asked.
type Question struct {
	// JobID is the job that ended with the question.
	JobID job.ID
	// Failure is that job's result. Its Detail is the text of the question.
	Failure *job.Failure
	IsOpen  bool
	Answer  string
}

// Guidance is a user's hint, or a user's answer to a question.
type Guidance struct {
	User string
	Text string
	// IsAnswer is true if Text answers Question.
	IsAnswer bool
	Question string
}

// GetQuestion returns the latest question of a task, or the zero value if it has asked none.
func (s *Store) GetQuestion(taskID string) Question { return s.getInbox(taskID).question }

// OpenQuestion records that the job jobID ended with the question in failure.
func (s *Store) OpenQuestion(taskID string, jobID job.ID, failure *job.Failure) {
	s.getMutableInbox(taskID).question = Question{JobID: jobID, Failure: failure, IsOpen: true}
}

// AnswerQuestion closes a task's open question, and adds the answer to its guidance.
func (s *Store) AnswerQuestion(taskID, user, answer string) {
	box := s.getMutableInbox(taskID)
	box.question.IsOpen = false
	box.question.Answer = answer
	box.guidance = append(box.guidance, Guidance{User: user, Text: answer, IsAnswer: true, Question: box.question.Failure.Detail})
}

// DiscardQuestion closes a task's question, if one is open, without an answer.
func (s *Store) DiscardQuestion(taskID string) {
	if box := s.inboxes[taskID]; box != nil {
		box.question.IsOpen = false
	}
}

// AddHint adds a hint to a task's guidance. The hint replaces the answer to an open question.
func (s *Store) AddHint(taskID, user, hint string) {
	box := s.getMutableInbox(taskID)
	box.question.IsOpen = false
	box.guidance = append(box.guidance, Guidance{User: user, Text: hint})
}

// ListGuidance returns the guidance of a task after that of the tasks that it was split from. lineage has their
// IDs, the outermost first. A subtask's guidance that repeats earlier guidance is omitted.
func (s *Store) ListGuidance(lineage []string) []Guidance {
	var all []Guidance
	for depth, taskID := range lineage {
		for _, guidance := range s.getInbox(taskID).guidance {
			if depth == 0 || !slices.Contains(all, guidance) {
				all = append(all, guidance)
			}
		}
	}
	return all
}
