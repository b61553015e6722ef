package job

// Progress describes what has happened in a mission so far, for its planners and the reviewer of its goal. Its size is
// bounded.
type Progress struct {
	// Requests are the texts of the users' replan requests, the oldest first.
	Requests []string `json:"requests,omitempty"`
	// Plans has the planners that have ended with a summary.
	Plans []TaskReport `json:"plans,omitempty"`
	Tasks []TaskReport `json:"tasks,omitempty"`
	// OmittedTaskCount counts the tasks that Tasks lacks. Successful tasks are omitted first.
	OmittedTaskCount int `json:"omitted,omitempty"`
}

// TaskStage is the state of a task as a model is told it.
type TaskStage string

// The values of TaskReport.Stage.
const (
	StageNotStarted TaskStage = "not started"
	StageInProgress TaskStage = "in progress"
	StageDone       TaskStage = "done"
	StageFailed     TaskStage = "did not land"
	StageWithdrawn  TaskStage = "withdrawn"
	StageRolledBack TaskStage = "rolled back by the user"
)

// TaskReport describes one task or planner. Summary and Detail are untrusted text.
type TaskReport struct {
	ID    string    `json:"task_id"`
	Title string    `json:"title,omitempty"`
	Repo  string    `json:"repo,omitempty"`
	Stage TaskStage `json:"stage"`
	// IsFromUser is true if no planner proposed the task or one that it was split from.
	IsFromUser bool   `json:"from_user,omitempty"`
	Files      string `json:"files,omitempty"`
	Creates    string `json:"creates,omitempty"`
	DependsOn  string `json:"depends_on,omitempty"`
	// Instructions is set for a task that a planner may have to replace, or that is from a user.
	Instructions string `json:"instructions,omitempty"`
	// Reason is why the task did not land or was withdrawn, and Detail is the output that belongs to it.
	Reason  string `json:"reason,omitempty"`
	Detail  string `json:"detail,omitempty"`
	Summary string `json:"summary,omitempty"`
}
