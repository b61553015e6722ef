//go:build chaos

package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// smallDisk is a tmpfs that holds a user's state directory.
type smallDisk struct {
	t    *testing.T
	path string
}

// mountSmallDisk moves the user's state directory, which must not be in use yet, to a new tmpfs.
func mountSmallDisk(h *testHarness, megabytes int) smallDisk {
	disk := smallDisk{h.t, filepath.Join(h.dir, "disk")}
	requireNoError(h.t, os.Mkdir(disk.path, 0o700))
	if err := unix.Mount("tmpfs", disk.path, "tmpfs", 0, fmt.Sprintf("size=%dm,mode=700", megabytes)); err != nil {
		h.t.Fatalf("mount a tmpfs: %v; run as root, or with go test -exec 'unshare -Urm'", err)
	}
	h.t.Cleanup(func() { requireNoError(h.t, unix.Unmount(disk.path, unix.MNT_DETACH)) })
	h.env = append(h.env, "MUSTER_HOME="+filepath.Join(disk.path, "state"))
	return disk
}

// fillFreeSpace allocates all free space, including any that is freed later, until release is called.
func (d smallDisk) fillFreeSpace() (release func()) {
	filler, err := os.CreateTemp(d.path, "filler-")
	requireNoError(d.t, err)
	requireNoError(d.t, os.Remove(filler.Name()))
	chunk := make([]byte, 1<<20)
	writeUntilFull := func() {
		var err error
		for err == nil {
			_, err = filler.Write(chunk)
		}
		if !errors.Is(err, unix.ENOSPC) {
			d.t.Errorf("fill %s: %v", d.path, err)
		}
	}
	writeUntilFull()
	stop := make(chan struct{})
	var filling sync.WaitGroup
	filling.Go(func() {
		for {
			select {
			case <-stop:
				return
			case <-time.After(10 * time.Millisecond):
				writeUntilFull()
			}
		}
	})
	release = sync.OnceFunc(func() {
		close(stop)
		filling.Wait()
		requireNoError(d.t, filler.Close())
	})
	d.t.Cleanup(release)
	return release
}
