// Muster turns one goal into a tested git branch, using many coding agents at once.
package main

import (
	"os"
	"runtime"
	"runtime/debug"

	"github.com/muster/muster/coordinator/cli"
	"github.com/muster/muster/deploy/local"
)

func main() {
	// A GC percentage of 50 limits the memory of a large mission. The ballast prevents frequent collections in a
	// small one. It is never written, so it uses no physical memory.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50)
	}
	ballast := make([]byte, 32<<20)
	code := cli.Main(os.Args[1:], local.New())
	runtime.KeepAlive(ballast)
	os.Exit(code)
}
