package job

// DependencyResult is what an agent is told about a task that its own depends on.
type DependencyResult struct {
	TaskID string `json:"task_id"`
	Title  string `json:"title,omitempty"`
	// Summary is untrusted text from the task's agent.
	Summary string `json:"summary,omitempty"`
	// Files are some of the files that the task changed.
	Files []string `json:"files,omitempty"`
}
