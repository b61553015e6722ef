package memory

import (
	"os"
	"runtime"
	"runtime/debug"
)

// postponedGCPercent lets the program allocate 128 MiB, in addition to the ballast of package main.
const postponedGCPercent = 400

// PostponeNextCollection raises the GC percentage until the next collection, unless GOGC is set. It is for a short
// command that restores a large mission: what that allocates stays live, so a collection would free almost nothing.
func PostponeNextCollection() {
	if os.Getenv("GOGC") != "" {
		return
	}
	previousPercent := debug.SetGCPercent(postponedGCPercent)
	if previousPercent == postponedGCPercent { // an earlier call restores the original
		return
	}
	// The sentinel is unreachable, so its cleanup runs after the next collection. A tiny object may never be collected.
	sentinel := new([64]byte)
	runtime.AddCleanup(sentinel, func(percent int) { debug.SetGCPercent(percent) }, previousPercent)
}
