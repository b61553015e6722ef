// Package workspace manages a worker's reusable checkouts, and the snapshots of what setup installs.
//
// A workspace outlives its job and its process: the next job resets it. An attempt keeps the ignored files of earlier
// attempts. A gate run keeps none, and never shares a workspace with attempts.
package workspace

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/muster/muster/shared/git/store"
	"github.com/muster/muster/shared/git/worktree"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/jobrunner"
	"github.com/muster/muster/worker/cache"
	"github.com/muster/muster/worker/filetree"
	"github.com/muster/muster/worker/process"
	"github.com/muster/muster/worker/sandbox/supervisor"
)

// Workspace serves one job at a time. Commands may write Dir, Temp, Home and what the sandbox mounts from Scratch.
// Muster's own files, such as the index, are outside those directories.
type Workspace struct {
	*worktree.Worktree
	Dir, Temp, Home, Scratch string
	// GeneralCache is the XDG_CACHE_HOME of a job that sees the worker's own paths. Install resets it.
	GeneralCache string
	// Cache is the directory that the repository's workspaces of this kind share.
	Cache string
	// Objects is the object directory that the workspace's .git lists as an alternate.
	Objects string
	// PackageContainsSecret replaces the worktree's secret predicate in the directories of installed packages.
	PackageContainsSecret func(content []byte) bool
	// Overlays are the mounts that Install has prepared for this job. Their targets are relative to Dir.
	Overlays []supervisor.Mount

	key  poolKey
	root string
	// Each workspace holds a shared lock on its cache.
	lock, cacheLock *flock.Flock
	lastUsed        time.Time
	// keptDirectories are emptied and not removed between jobs.
	keptDirectories map[string]bool
	// jobFilesCleared is true from ClearJobFiles until the next job.
	jobFilesCleared bool
}

// The files in a workspace's root.
const (
	// inUseFile exists from when a process acquires the workspace until it releases it in a clean state.
	inUseFile     = "in-use"
	processesFile = "processes"
	indexFile     = "index"
	// excludesFile holds the ignore rules that Muster adds to the repository's.
	excludesFile = "excludes"
	// shortTempLink is a symlink to the job's temporary directory, if that is outside the workspace.
	shortTempLink = "temp"
	// The directory that commands can write has a new name after each unclean exit, so that an orphan cannot find it.
	jobDirectoryPrefix = "job-"
	// nameLength is the length of a workspace's name plus that of its job directory's random suffix. All workspaces of a
	// repository then have equally long paths, which can replace each other in binary files.
	nameLength = 18
)

// ProcessRecord is the file in which a job's processes are recorded.
func (w *Workspace) ProcessRecord() string { return filepath.Join(w.root, processesFile) }

// open prepares a locked workspace for this process.
func (w *Workspace) open(gitStore *store.Store) error {
	if err := discardIfUnclean(w.root); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(w.Cache), 0o700); err != nil {
		return err
	}
	if err := w.cacheLock.RLock(); err != nil {
		return err
	}
	directory, err := w.findJobDirectory()
	if err != nil {
		return err
	}
	w.Dir = filepath.Join(directory, "repo")
	w.Temp = filepath.Join(directory, "tmp")
	w.Home = filepath.Join(directory, "home")
	w.Scratch = filepath.Join(directory, "scratch")
	w.GeneralCache = filepath.Join(directory, cache.General)
	w.Worktree = worktree.New(gitStore, w.Dir, filepath.Join(w.root, indexFile))
	w.Objects = gitStore.ObjectsDir()
	w.SetExcludesFile(filepath.Join(w.root, excludesFile))
	for _, path := range []string{w.Dir, w.Temp, w.Home, w.Scratch, w.Cache} {
		if err := os.MkdirAll(path, 0o700); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(w.root, inUseFile), nil, 0o600)
}

// findJobDirectory returns the existing job directory. Without one, it clears the root and returns a new path.
func (w *Workspace) findJobDirectory() (string, error) {
	entries, _ := os.ReadDir(w.root) // a new workspace has no root yet
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), jobDirectoryPrefix) {
			return filepath.Join(w.root, entry.Name()), nil
		}
	}
	suffix := strings.ToLower(rand.Text()[:nameLength-len(filepath.Base(w.root))])
	return filepath.Join(w.root, jobDirectoryPrefix+suffix), filetree.RemoveAll(w.root)
}

// discardIfUnclean terminates what a killed worker left running in a locked workspace, and removes it.
func discardIfUnclean(root string) error {
	if _, err := os.Stat(filepath.Join(root, inUseFile)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := process.ReapOrphans(filepath.Join(root, processesFile)); err != nil {
		return err
	}
	return errors.Join(removeShortTemp(root), filetree.RemoveAll(root))
}

const checkoutTimeout = 5 * time.Minute

// checkOutCommit resets the checkout to commit, and clears the files that the previous job left outside it.
func (w *Workspace) checkOutCommit(ctx context.Context, commit, base string) error {
	// Nothing below may follow a symlink that a command has put in place of one of its directories.
	if info, err := os.Lstat(w.Cache); err != nil || !info.IsDir() {
		_ = os.Remove(w.Cache)
		_ = os.MkdirAll(w.Cache, 0o700) // the loop reports it
	}
	for _, path := range []string{w.Dir, w.Temp, w.Home, w.Cache} {
		info, err := os.Lstat(path)
		if err != nil || !info.IsDir() {
			return fmt.Errorf("%s is not a directory", path)
		}
		if info.Mode().Perm() != 0o700 {
			_ = os.Chmod(path, 0o700)
		}
	}
	// Git gets a grace period when the job is stopped, since an interrupted checkout makes the workspace unusable.
	ctx, cancel := jobrunner.WithGracePeriod(ctx)
	defer cancel()
	ctx, cancel = context.WithTimeout(ctx, checkoutTimeout)
	defer cancel()
	if err := w.Reset(ctx, commit); err != nil {
		return err
	}
	if w.jobFilesCleared {
		w.jobFilesCleared = false
		return w.WriteDotGit(base)
	}
	return errors.Join(w.WriteDotGit(base), w.clearJobFiles())
}

// ClearJobFiles removes what a job wrote outside the checkout. Its processes must have ended.
func (w *Workspace) ClearJobFiles() error {
	err := w.clearJobFiles()
	w.jobFilesCleared = err == nil
	return err
}

func (w *Workspace) clearJobFiles() error {
	w.Overlays = nil
	err := removeShortTemp(w.root)
	for _, path := range []string{w.Temp, w.Home, w.Scratch} {
		// A command may have replaced the directory by a symlink, which checkOutCommit rejects.
		if info, statErr := os.Lstat(path); statErr == nil && info.IsDir() {
			err = errors.Join(err, filetree.RemoveContents(path, w.keptDirectories))
		}
	}
	return err
}

// KeepDirectories makes ClearJobFiles keep paths and their ancestors, since creating and removing them for each job
// would cost more than the rest of the sandbox setup.
func (w *Workspace) KeepDirectories(paths []string) {
	w.keptDirectories = map[string]bool{}
	for _, path := range paths {
		for ; len(path) > len(w.root); path = filepath.Dir(path) {
			w.keptDirectories[path] = true
		}
	}
}

// maxShortTempParent leaves space for a job's own file names within the 104-byte limit of a Unix socket path.
const maxShortTempParent = 24

// CreateShortTemp returns a temporary directory with a short path, for a job that sees the worker's own paths.
// ClearJobFiles removes it.
func (w *Workspace) CreateShortTemp() (string, error) {
	parent := os.TempDir()
	if len(parent) > maxShortTempParent {
		parent = "/tmp"
	}
	parent, err := filepath.EvalSymlinks(parent)
	if err != nil {
		return "", err
	}
	path := filepath.Join(parent, "muster-"+strings.ToLower(rand.Text()[:10]))
	if err := os.Symlink(path, filepath.Join(w.root, shortTempLink)); err != nil {
		return "", err
	}
	return path, os.Mkdir(path, 0o700)
}

func removeShortTemp(root string) error {
	link := filepath.Join(root, shortTempLink)
	path, err := os.Readlink(link)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return errors.Join(err, filetree.RemoveAll(path), os.Remove(link))
}

// RemoveFiles removes the files of a workspace that is about to be discarded.
func (w *Workspace) RemoveFiles() error {
	return errors.Join(removeShortTemp(w.root), filetree.RemoveAll(filepath.Dir(w.Dir)))
}

// SetupKind is the kind of the workspace in which setup runs. It is not a job kind, and such a workspace is never
// reused.
const SetupKind job.Kind = "setup"
