package mirror

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/muster/muster/shared/git/store"
)

// A mirror's objects are written without fsync, so a power failure can leave them empty or missing. Verifying a
// mirror is slow, so it is done only after an operation has failed. A corrupt mirror is emptied, and is then
// filled from the bus like a new one.
const (
	// rebuiltFile is touched when a mirror is emptied, which tells every process to discard its caches.
	rebuiltFile = "muster-rebuilt"
	// verifiedFile has the time at which the last successful verification began.
	verifiedFile = "muster-verified"
)

// readTimestamp returns the zero time if the file does not exist.
func (s *Set) readTimestamp(repo, name string) time.Time {
	info, err := os.Stat(filepath.Join(s.dir, repo, name))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

func (s *Set) writeTimestamp(repo, name string, value time.Time) error {
	path := filepath.Join(s.dir, repo, name)
	return errors.Join(os.WriteFile(path, nil, 0o600), os.Chtimes(path, value, value))
}

// Repair empties a mirror that is corrupt, or that has commit without all of its objects. commit may be "".
// It reports whether any process has emptied the mirror after since.
func (s *Set) Repair(ctx context.Context, repo, base, commit string, since time.Time) bool {
	if err := s.verifyAndRepair(ctx, repo, base, commit, since); err != nil && ctx.Err() == nil {
		slog.Warn("a mirror could not be verified and repaired", "repo", repo, "error", err)
	}
	return s.readTimestamp(repo, rebuiltFile).After(since)
}

func (s *Set) verifyAndRepair(ctx context.Context, repo, base, commit string, since time.Time) error {
	calledAt := time.Now()
	m, err := s.openMirror(repo, base)
	if err != nil {
		return err
	}
	directory := filepath.Join(s.dir, repo)
	lock := flock.New(directory + ".repair.lock")
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return err
	}
	if s.readTimestamp(repo, rebuiltFile).After(since) {
		return nil
	}
	startedAt := time.Now()
	var corruption error
	if s.readTimestamp(repo, verifiedFile).Before(calledAt) {
		corruption = store.Check(ctx, directory)
	}
	if corruption == nil && m.HasBase(base) && m.HasObject(commit) {
		corruption = m.WritePack(ctx, io.Discard, commit, base, nil)
	}
	if corruption == nil {
		return s.writeTimestamp(repo, verifiedFile, startedAt)
	}
	// A failure to write a temporary file does not show that the mirror is corrupt.
	if pathErr, isPathErr := errors.AsType[*fs.PathError](corruption); ctx.Err() != nil || isPathErr && !errors.Is(pathErr, fs.ErrNotExist) {
		return corruption
	}
	slog.Warn("a corrupt mirror is rebuilt from the stored packs and changes", "directory", directory, "cause", corruption)
	m.mu.Lock()
	defer m.mu.Unlock()
	return errors.Join(m.Reinitialize(), s.writeTimestamp(repo, rebuiltFile, time.Now()))
}
