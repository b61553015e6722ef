package workspace

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"

	"github.com/muster/muster/shared/git/worktree"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/worker/filetree"
	"github.com/muster/muster/worker/sandbox/supervisor"
)

// A snapshot is the directory setup/REPO/KEY-TIME, which holds the untracked files that one run of setup left. It never
// changes, and all processes of a state directory share it. Each user holds a shared lock on it.
const (
	// recordFile is written last.
	recordFile     = "record"
	filesDirectory = "files"
	// cachesDirectory holds what setup wrote to caches that are not shared, by their names.
	cachesDirectory = "caches"
)

type snapshotRecord struct {
	// Commit is what setup ran on, in the job directory Origin.
	Commit, Origin string
	Roots          []layerRoot
	// Excludes are the ignore rules for the roots that the repository does not ignore.
	Excludes []byte
	Trace    accessTrace
	// DerivedPaths are the files that setup wrote copied secrets to. Only the process that ran setup has them, in memory.
	DerivedPaths []string

	derived []job.CopiedFile
}

// Snapshot is the result of a setup. The caller must release it.
type Snapshot struct {
	directory string
	record    *snapshotRecord
	lock      *flock.Flock
}

// GetDerivedFiles returns the files of the snapshot that hold copied secrets. Like the copies, they are on disk only
// during a job. A nil snapshot has none.
func (s *Snapshot) GetDerivedFiles() []job.CopiedFile {
	if s == nil {
		return nil
	}
	return s.record.derived
}

// GetFilesDirectory returns the directory with the snapshot's files.
func (s *Snapshot) GetFilesDirectory() string { return filepath.Join(s.directory, filesDirectory) }

// GetCachesDirectory returns the directory with the snapshot's caches, or "" for a nil snapshot.
func (s *Snapshot) GetCachesDirectory() string {
	if s == nil {
		return ""
	}
	return filepath.Join(s.directory, cachesDirectory)
}

// Release does nothing for a nil snapshot.
func (s *Snapshot) Release() {
	if s != nil {
		_ = os.Chtimes(s.lock.Path(), time.Time{}, time.Now()) // ListDirectories reads the time of the last use there
		_ = s.lock.Close()
	}
}

func (p *Pool) getSnapshotParent(in SetupInputs) string {
	return filepath.Join(p.stateDirectory, "setup", in.Repo)
}

// listSnapshots returns the directories of the snapshots with the same key, the oldest first.
func (p *Pool) listSnapshots(in SetupInputs) []string {
	var directories []string
	key := in.computeKey()
	parent := p.getSnapshotParent(in)
	entries, _ := os.ReadDir(parent) // there is none before the first setup
	for _, entry := range entries {
		if entry.IsDir() && strings.HasPrefix(entry.Name(), key) {
			directories = append(directories, filepath.Join(parent, entry.Name()))
		}
	}
	return directories
}

// FindSnapshot returns the oldest snapshot that is equivalent to a run of setup on commit, or nil.
func (p *Pool) FindSnapshot(in SetupInputs, commit string, precision Precision) *Snapshot {
	for _, directory := range p.listSnapshots(in) {
		record := p.loadRecord(directory)
		if record == nil || len(record.derived) != len(record.DerivedPaths) || !in.matchesSnapshot(record, commit, precision) {
			continue
		}
		snapshot := &Snapshot{directory, record, flock.New(directory + ".lock")}
		locked, _ := snapshot.lock.TryRLock() // it is being removed
		if _, err := os.Stat(filepath.Join(directory, recordFile)); locked && err == nil {
			return snapshot
		}
		_ = snapshot.lock.Close()
	}
	return nil
}

// loadRecord returns nil for a snapshot that is incomplete or damaged.
func (p *Pool) loadRecord(directory string) *snapshotRecord {
	if record, isCached := p.records.Get(directory); isCached {
		return record
	}
	if mayBeTruncated(directory) {
		return nil
	}
	record := &snapshotRecord{}
	data, err := os.ReadFile(filepath.Join(directory, recordFile))
	if err != nil || gob.NewDecoder(bytes.NewReader(data)).Decode(record) != nil {
		return nil
	}
	p.records.ContainsOrAdd(directory, record)
	return record
}

// maxWriteBackDelay is the time within which the kernel writes a file to disk.
const maxWriteBackDelay = time.Minute

// mayBeTruncated reports whether the machine may have lost power before a snapshot reached the disk. Syncing each
// snapshot would cost more than the one extra setup after a restart.
func mayBeTruncated(directory string) bool {
	record, recordErr := os.Stat(filepath.Join(directory, recordFile))
	lastUse, lockErr := os.Stat(directory + ".lock")
	var uptime unix.Timespec
	if errors.Join(recordErr, lockErr, unix.ClockGettime(unix.CLOCK_MONOTONIC, &uptime)) != nil {
		return true
	}
	precedesBoot := time.Since(record.ModTime()) > time.Duration(uptime.Nano())
	return precedesBoot && lastUse.ModTime().Sub(record.ModTime()) < maxWriteBackDelay
}

// TryLockSetup returns a nil unlock if another job is running setup with the same key.
func (p *Pool) TryLockSetup(in SetupInputs) (unlock func(), err error) {
	if err := os.MkdirAll(p.getSnapshotParent(in), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(p.getSnapshotParent(in), in.computeKey()+".running"))
	locked, err := lock.TryLock()
	if !locked {
		return nil, errors.Join(err, lock.Close())
	}
	return func() { _ = lock.Close() }, nil
}

// SaveSnapshot moves the files that setup added to a workspace into a new snapshot. It excludes changes to the commit's
// own files. caches maps names to additional directories to move into it. The workspace's processes must have exited.
func (p *Pool) SaveSnapshot(ctx context.Context, in SetupInputs, commit string, tracer *AccessTracer, caches map[string]string) (*Snapshot, error) {
	record := &snapshotRecord{Commit: commit, Origin: filepath.Dir(tracer.workspace.Dir), Trace: tracer.collectTrace()}
	earlier := p.listSnapshots(in)
	name := fmt.Sprintf("%s-%d%s", in.computeKey(), time.Now().UnixMilli(), strings.ToLower(rand.Text()[:4]))
	directory := filepath.Join(p.getSnapshotParent(in), name)
	snapshot := &Snapshot{directory, record, flock.New(directory + ".lock")}
	err := snapshot.lock.RLock()
	if err == nil {
		err = snapshot.moveFiles(ctx, tracer.workspace, in.Copies)
	}
	if err == nil {
		err = snapshot.moveCaches(tracer.workspace, caches)
	}
	if err == nil && len(earlier) > 0 {
		err = snapshot.shareDependencies(earlier[len(earlier)-1])
	}
	if err == nil {
		p.records.Add(directory, record)
		err = snapshot.writeRecord()
	}
	if err != nil {
		snapshot.Release()
		return nil, errors.Join(fmt.Errorf("save the result of setup: %w", err), filetree.RemoveAll(directory))
	}
	return snapshot, nil
}

func (s *Snapshot) moveFiles(ctx context.Context, w *Workspace, copies []job.CopiedFile) error {
	record := s.record
	if err := w.removeCopies(copies); err != nil {
		return err
	}
	names, err := w.ListUntracked()
	if err != nil {
		return err
	}
	record.derived, err = w.extractSecrets(time.Time{})
	if err != nil {
		return err
	}
	var excludes []byte
	for _, file := range record.derived {
		record.DerivedPaths = append(record.DerivedPaths, file.Path)
		excludes = append(excludes, worktree.FormatIgnoreRule(file.Path)...)
	}
	unignored, err := w.ListUnignored(ctx)
	if err != nil {
		return err
	}
	if _, err := w.ExcludeNewFiles(ctx); err != nil {
		return err
	}
	record.Excludes, err = os.ReadFile(filepath.Join(w.root, excludesFile))
	record.Excludes = append(record.Excludes, excludes...)
	err = errors.Join(err, os.MkdirAll(s.GetFilesDirectory(), 0o700))
	for _, name := range names {
		// Files that a task writes into an overlay are not part of its change.
		canBeInChange := !isInstalledPackages(name) && slices.ContainsFunc(unignored, func(other string) bool { return supervisor.IsWithin(other, name) })
		record.Trace.GeneratesFiles = record.Trace.GeneratesFiles || !isInstalledPackages(name)
		err = errors.Join(err, s.moveRoot(w, name, !canBeInChange && !isBuildDirectory(name)))
	}
	return err
}

func (s *Snapshot) moveRoot(w *Workspace, name string, mayMount bool) error {
	source := filepath.Join(w.Dir, name)
	info, err := os.Lstat(source)
	if errors.Is(err, fs.ErrNotExist) { // it held a secret
		return nil
	}
	if err == nil && info.IsDir() {
		err = os.Chmod(source, info.Mode().Perm()|0o700)
	}
	destination := filepath.Join(s.GetFilesDirectory(), name)
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(destination), 0o700), os.Rename(source, destination)); err != nil {
		return err
	}
	root := layerRoot{Name: name, IsMountable: mayMount && info.IsDir() && isLarge(s.GetFilesDirectory(), name)}
	if root.IsMountable {
		s.record.Excludes = append(s.record.Excludes, worktree.FormatIgnoreRule(name)...)
	}
	s.record.Roots = append(s.record.Roots, root)
	return nil
}

// moveCaches omits the files that contain copied secrets.
func (s *Snapshot) moveCaches(w *Workspace, caches map[string]string) error {
	var err error
	for name, directory := range caches {
		if w.IsSensitive != nil {
			_, secretsErr := extractSecretFiles(filepath.Dir(directory), filepath.Base(directory), time.Time{}, w.PackageContainsSecret, w.PackageContainsSecret)
			err = errors.Join(err, secretsErr)
		}
		err = errors.Join(err, filetree.MergeUpperLayer(directory, filepath.Join(s.GetCachesDirectory(), name), nil))
	}
	return err
}

// shareDependencies replaces the package files that the snapshot at earlier also has with hard links.
func (s *Snapshot) shareDependencies(earlier string) error {
	var err error
	for _, root := range s.record.Roots {
		if root.IsMountable && isDependencyDirectory(root.Name) {
			err = errors.Join(err, filetree.LinkDuplicates(filepath.Join(s.GetFilesDirectory(), root.Name), filepath.Join(earlier, filesDirectory, root.Name)))
		}
	}
	return err
}

func (s *Snapshot) writeRecord() error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(s.record); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(s.directory, recordFile), data.Bytes(), 0o600)
}
