// Package memory keeps the peak memory of a process low while it handles large changes.
//
// A change is encoded, compressed and decompressed as a whole, and each step holds its input and its output at once.
// Running such steps one at a time bounds the process to one buffer for each change, plus one.
package memory

import (
	"runtime/debug"
	"sync"
)

// LargeSize is the size in bytes from which a buffer counts as large.
const LargeSize = 16 << 20

var largeStep sync.Mutex

// BeginStep must precede a step that allocates size bytes, and the function that it returns must follow it.
// If size is large, it waits for other large steps, and then frees the buffers that they no longer use. Steps must not nest.
func BeginStep(size int) (endStep func()) {
	if size < LargeSize {
		return func() {}
	}
	largeStep.Lock()
	debug.FreeOSMemory()
	return largeStep.Unlock
}

// Allocate returns a buffer of size bytes, as a step of its own.
func Allocate(size int) []byte {
	endStep := BeginStep(size)
	defer endStep()
	return make([]byte, size)
}
