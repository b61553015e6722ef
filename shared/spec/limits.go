package spec

const (
	// MaxTaskCount is the maximum number of tasks in a mission.
	MaxTaskCount = 50_000
	// MaxIDBytes is the maximum length of a task ID.
	MaxIDBytes = 128
	// maxNamedDependencies bounds the edges that come from creates and uses, which can be quadratic in the file's size.
	maxNamedDependencies = 5_000_000

	// TooManyTasksFormat is the message for a task count over MaxTaskCount.
	TooManyTasksFormat = "%d tasks are over the limit of 50,000"
)
