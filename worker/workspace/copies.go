package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/worker/filetree"
	"github.com/muster/muster/worker/sandbox/supervisor"
)

// maxSecretScanBytes keeps large build output from being read after every job.
const maxSecretScanBytes = 16 << 20

// WriteCopies writes files into the checkout, or into the overlays that will cover their paths. It follows no symlink
// out of the checkout.
func (w *Workspace) WriteCopies(files []job.CopiedFile) error {
	for _, file := range files {
		w.InvalidateStatus()
		directory := w.Dir
		name := file.Path
		for _, overlay := range w.Overlays {
			if supervisor.IsBelow(file.Path, overlay.Target) {
				directory = overlay.Source
				name = file.Path[len(overlay.Target)+1:]
			}
		}
		if err := writeCopy(directory, name, file); err != nil {
			return err
		}
	}
	return nil
}

func writeCopy(directory, name string, file job.CopiedFile) error {
	root, err := os.OpenRoot(directory)
	if err != nil {
		return err
	}
	defer root.Close()
	mode := fs.FileMode(0o600)
	if file.Executable {
		mode = 0o700
	}
	if err := errors.Join(root.MkdirAll(path.Dir(name), 0o755), root.RemoveAll(name)); err != nil {
		return job.Failf(job.CauseTaskFailed, "the copied file %s cannot be created: %v", file.Path, err)
	}
	return root.WriteFile(name, file.Content, mode)
}

func (w *Workspace) removeCopies(files []job.CopiedFile) error {
	root, err := os.OpenRoot(w.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range files {
		err = errors.Join(err, root.RemoveAll(file.Path))
	}
	return err
}

// RemoveSecrets removes the copied files after a job's processes have exited. It also clears the other likely locations
// of their secrets: the job's edits, its own directories, and the ignored files that it wrote.
func (w *Workspace) RemoveSecrets(ctx context.Context, assignment *job.Assignment, files []job.CopiedFile, since time.Time) error {
	w.InvalidateStatus()
	if err := w.checkOutCommit(ctx, assignment.StartCommit, assignment.Base); err != nil {
		return err
	}
	err := errors.Join(w.removeCopies(files), filetree.RemoveAll(w.GeneralCache))
	_, extractErr := w.extractSecrets(since)
	return errors.Join(err, extractErr)
}

// extractSecrets removes and returns the untracked files that contain secrets and were changed after since.
func (w *Workspace) extractSecrets(since time.Time) (extracted []job.CopiedFile, err error) {
	if w.IsSensitive == nil {
		return nil, nil
	}
	roots, err := w.ListUntracked()
	for _, root := range roots {
		files, rootErr := extractSecretFiles(w.Dir, root, since, w.IsSensitive, w.PackageContainsSecret)
		extracted = append(extracted, files...)
		err = errors.Join(err, rootErr)
	}
	return extracted, err
}

// extractSecretFiles searches root, a path relative to directory. packageContainsSecret replaces containsSecret for the
// files of installed packages.
func extractSecretFiles(directory, root string, since time.Time, containsSecret, packageContainsSecret func([]byte) bool) (extracted []job.CopiedFile, err error) {
	since = since.Add(-time.Second) // file times are coarse
	err = walkFiles(directory, root, func(name string, entry fs.DirEntry) error {
		fullPath := filepath.Join(directory, name)
		info, err := entry.Info()
		if err != nil || !info.Mode().IsRegular() || info.Size() > maxSecretScanBytes || filetree.GetChangeTime(fullPath).Before(since) {
			return err
		}
		isSecret := containsSecret
		if isInDependencyDirectory(name) {
			isSecret = packageContainsSecret
		}
		content, err := os.ReadFile(fullPath)
		if err == nil && !isSecret(content) {
			return nil
		}
		extracted = append(extracted, job.CopiedFile{Path: name, Executable: info.Mode()&0o100 != 0, Content: content})
		return os.Remove(fullPath)
	})
	return extracted, err
}
