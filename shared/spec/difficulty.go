package spec

// Difficulty is a planner's or a user's rating of a task. It selects the model size of auto, and how much the agent
// thinks. The empty value means that the task has no rating.
type Difficulty string

// The ratings.
const (
	Easy   Difficulty = "easy"
	Medium Difficulty = "medium"
	Hard   Difficulty = "hard"
)
