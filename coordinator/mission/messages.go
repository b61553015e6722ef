package mission

import (
	"cmp"
	"time"

	"github.com/muster/muster/coordinator/mission/inbox"
	"github.com/muster/muster/shared/job"
)

// AnswerQuestion answers the open question of the task taskID, which then runs again. version is the
// PendingAction.Version that the user has seen.
func (sm *StateMachine) AnswerQuestion(now time.Time, taskID, version, answer, user string) error {
	sm.writer.now = now
	t, err := sm.FindTask(taskID)
	if err != nil {
		return err
	}
	if err := inbox.ValidateText(answer); err != nil {
		return err
	}
	if t.waitReason != WaitAnswer {
		return job.Refusef("task %s is %s, and has no open question; muster tell sends it a message", taskID, t.State)
	}
	if t.PendingAction().Version != version {
		return job.Refusef("task %s has asked another question meanwhile; read it first", taskID)
	}
	sm.writer.emitEvent(Event{TaskID: taskID, Payload: &TaskAnswered{Answer: answer, User: user}})
	sm.lifecycle.transitionTask(t, TaskStateChanged{State: TaskPending})
	return nil
}

// SendUserMessage sends a message from user to the agent of one task.
func (sm *StateMachine) SendUserMessage(now time.Time, request job.SendMessageRequest, user string) error {
	sm.writer.now = now
	t, err := sm.FindTask(request.Recipient)
	if err != nil {
		return err
	}
	message, err := sm.prepareMessage(now, request, inbox.Sender{Name: user, IsUser: true}, []*Task{t})
	if err != nil {
		return err
	}
	sm.writer.emitEvent(Event{Payload: &MessageSent{Message: message, RecipientIDs: []string{t.ID()}, User: user}})
	return nil
}

// SendAgentMessage sends a message from the agent of j, and returns the IDs of its recipients.
func (sm *StateMachine) SendAgentMessage(now time.Time, j *Job, request job.SendMessageRequest) ([]string, error) {
	sm.writer.now = now
	if !j.Kind.ExecutesTask() {
		return nil, job.Refusef("a job of kind %s has no messages", j.Kind)
	}
	if err := sm.Inboxes.CheckSendLimit(j.Task.ID()); err != nil && !sm.HasHandled(request.ID) {
		return nil, err
	}
	recipients, err := sm.resolveRecipients(j, request.Recipient)
	if err != nil {
		return nil, err
	}
	return TaskIDs(recipients), sm.HandleOnce(request.ID, func() error {
		message, err := sm.prepareMessage(now, request, inbox.Sender{Name: j.Task.ID()}, recipients)
		if err == nil {
			sm.writer.emitEvent(Event{TaskID: j.Task.ID(), JobID: j.ID, Payload: &MessageSent{Message: message, RecipientIDs: TaskIDs(recipients)}})
		}
		return err
	})
}

// ReadMessages returns the page after cursor of the inbox of the job's task, and marks its messages as read.
func (sm *StateMachine) ReadMessages(now time.Time, j *Job, cursor job.InboxCursor) job.InboxPage {
	sm.writer.now = now
	if !j.Kind.ExecutesTask() {
		return job.InboxPage{Next: cursor}
	}
	page, unreadNumbers := sm.Inboxes.GetPage(j.Task.ID(), cursor, now)
	if len(unreadNumbers) > 0 {
		sm.writer.emitEvent(Event{TaskID: j.Task.ID(), JobID: j.ID, Payload: &MessageRead{Numbers: unreadNumbers}})
	}
	return page
}

// resolveRecipients returns the task recipientID or, if that is empty, every other task whose agent is running.
func (m *Mission) resolveRecipients(sender *Job, recipientID string) ([]*Task, error) {
	var running []*Task
	for _, j := range m.listJobs() {
		if j != sender && j.Kind == job.KindAttempt && j.Task.Spec.UsesModel() {
			running = append(running, j.Task)
		}
	}
	switch recipient := m.tasksByID[recipientID]; {
	case recipientID == "" && len(running) == 0:
		return nil, job.Refusef("no other agent is running now")
	case recipientID == "":
		return running, nil
	case recipient == nil || recipient == sender.Task:
		return nil, job.Refusef("there is no other task %q; running now: %s", recipientID, cmp.Or(job.SummarizeNames(TaskIDs(running)), "none"))
	default:
		return []*Task{recipient}, nil
	}
}

// prepareMessage validates request, and that every recipient can still read it.
func (m *Mission) prepareMessage(now time.Time, request job.SendMessageRequest, sender inbox.Sender, recipients []*Task) (*job.Message, error) {
	message, err := inbox.NewMessage(request, sender, m.Seq+1, now)
	if err != nil {
		return nil, err
	}
	for _, t := range recipients {
		if !t.Spec.UsesModel() {
			return nil, job.Refusef("task %s runs a command, so it has no agent to read a message; muster retry --hint reaches a command, in MUSTER_FEEDBACK", t.ID())
		}
		if t.State.IsTerminal() || t.Change != nil || t.result.isPlanComplete {
			return nil, job.Refusef("task %s is %s, so its agent has no turn left; if it fails, muster retry takes a hint", t.ID(), t.State)
		}
		if err := m.Inboxes.CheckCapacity(t.ID(), sender); err != nil {
			return nil, err
		}
	}
	return message, nil
}
