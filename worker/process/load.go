package process

// Load is a sample of what some processes demand.
type Load struct {
	// RunnableCount is the number of threads that run, or wait for a CPU or a disk.
	RunnableCount int
	// Memory is their anonymous and shared memory, in bytes.
	Memory int64
}

// unknownLoad stands for processes that cannot be sampled.
var unknownLoad = Load{RunnableCount: 1}
