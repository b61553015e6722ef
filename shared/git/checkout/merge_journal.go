package checkout

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/muster/muster/shared/git"
)

const (
	// indexLockMarker is the content of an index.lock that Muster created, which distinguishes it from git's.
	indexLockMarker = "muster merge holds this lock; if it was killed, run it again\n"

	journalLockTimeout      = 5 * time.Minute
	journalLockPollInterval = 20 * time.Millisecond
)

// mergePaths are the files of one working tree that a merge uses.
type mergePaths struct{ journal, index, stagedIndex, indexLock, headLock string }

func (c *Checkout) getMergePaths(ctx context.Context) (mergePaths, error) {
	gitDir, err := c.runner.ReadOutput(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return mergePaths{}, err
	}
	index, err := c.runner.ReadOutput(ctx, "rev-parse", "--path-format=absolute", "--git-path", "index")
	return mergePaths{
		journal: filepath.Join(gitDir, "muster-merge.json"), headLock: filepath.Join(gitDir, "HEAD.lock"),
		index: index, stagedIndex: index + ".muster", indexLock: index + ".lock",
	}, err
}

// mergeRecord is the content of the journal.
type mergeRecord struct {
	Branch string `json:"branch"`
	From   string `json:"from"`
	To     string `json:"to"`
}

// mergeJournal is a file that exists while the working tree may be between two commits. Each process of the merge
// inherits a flock on it, so a journal that can be locked belongs to a merge that has terminated.
type mergeJournal struct {
	paths mergePaths
	file  *os.File
}

// lockMergeJournal opens the journal with flag, and waits until no other process holds it.
func lockMergeJournal(ctx context.Context, paths mergePaths, flag int) (*mergeJournal, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, journalLockTimeout,
		fmt.Errorf("another merge has held %s for %s: wait for it or stop it, and run muster merge again", paths.journal, journalLockTimeout))
	defer cancel()
	for {
		file, err := os.OpenFile(paths.journal, os.O_RDWR|flag, 0o600)
		if err != nil {
			return nil, err
		}
		err = unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB)
		if err == nil && isLinkedAt(file, paths.journal) {
			return &mergeJournal{paths, file}, nil
		}
		_ = file.Close()
		if err != nil && !errors.Is(err, unix.EWOULDBLOCK) {
			return nil, fmt.Errorf("lock %s: %w", paths.journal, err)
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(journalLockPollInterval):
		}
	}
}

// isLinkedAt is false for a file that was removed after it was opened.
func isLinkedAt(file *os.File, path string) bool {
	opened, openedErr := file.Stat()
	current, currentErr := os.Stat(path)
	return openedErr == nil && currentErr == nil && os.SameFile(opened, current)
}

// readRecord returns false for a journal that is empty or truncated: its merge has changed nothing.
func (j *mergeJournal) readRecord() (record mergeRecord, complete bool, err error) {
	data, err := os.ReadFile(j.paths.journal)
	if err != nil {
		return record, false, err
	}
	complete = json.Unmarshal(data, &record) == nil
	return record, complete, nil
}

func (j *mergeJournal) writeRecord(record mergeRecord) error {
	if err := j.file.Truncate(0); err != nil {
		return err
	}
	if err := json.NewEncoder(j.file).Encode(record); err != nil {
		return err
	}
	return j.file.Sync()
}

// lockIndex takes git's own lock on the index, or keeps it if a merge took it before.
func (j *mergeJournal) lockIndex() error {
	if j.ownsIndexLock() {
		return nil
	}
	lock, err := os.OpenFile(j.paths.indexLock, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists: wait for the git command that is running, or remove the file if there is none", j.paths.indexLock)
	}
	if err != nil {
		return err
	}
	_, err = lock.WriteString(indexLockMarker)
	err = errors.Join(err, lock.Sync(), lock.Close())
	if err != nil {
		return errors.Join(err, os.Remove(j.paths.indexLock))
	}
	return nil
}

func (j *mergeJournal) ownsIndexLock() bool { return hasContent(j.paths.indexLock, indexLockMarker) }

// unlockIndex removes the staged index, and index.lock unless that is git's.
func (j *mergeJournal) unlockIndex() error {
	err := j.removeStagedIndex()
	if j.ownsIndexLock() {
		err = errors.Join(err, removeFiles(j.paths.indexLock))
	}
	return err
}

func (j *mergeJournal) removeStagedIndex() error {
	return removeFiles(j.paths.stagedIndex, j.paths.stagedIndex+".lock")
}

// remove deletes the merge's files. The journal is deleted last, because it triggers the cleanup of the others.
func (j *mergeJournal) remove() error {
	if err := j.unlockIndex(); err != nil {
		return err
	}
	return removeFiles(j.paths.journal)
}

// attach returns a runner whose processes hold the journal's flock.
func (j *mergeJournal) attach(r git.Runner) git.Runner {
	r.InheritedFiles = []*os.File{j.file}
	return r
}

func hasContent(path, expected string) bool {
	content, err := os.ReadFile(path)
	return err == nil && strings.TrimSpace(string(content)) == strings.TrimSpace(expected)
}

// removeFiles ignores the paths that do not exist.
func removeFiles(paths ...string) error {
	for _, path := range paths {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
