package process

// MeasureDescendants returns the load of one thread: macOS does not show the threads of other processes without cgo.
func MeasureDescendants(int) Load { return unknownLoad }
