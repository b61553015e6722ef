package mission

import "time"

// RecordLesson logs a note of the agent of j. The event changes no state: the mission's owner derives lessons from the log.
func (sm *StateMachine) RecordLesson(now time.Time, j *Job, text string) {
	sm.writer.now = now
	sm.writer.emitEvent(Event{TaskID: j.Task.ID(), JobID: j.ID, Payload: &LessonRecorded{Text: text}})
}
