package workspace

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/muster/muster/worker/cache"
	"github.com/muster/muster/worker/filetree"
	"github.com/muster/muster/worker/sandbox/supervisor"
)

// layerRoot is an untracked file or directory that a workspace gets from a snapshot or a cache.
type layerRoot struct {
	Name string
	// IsMountable is true if the directory should be an overlay. Other roots are copied.
	IsMountable bool
}

// isBuildDirectory is true for directories that builds remove and recreate, which is impossible for a mount point.
func isBuildDirectory(name string) bool {
	return slices.Contains([]string{"build", "_build", "dist", "out", "target"}, path.Base(name))
}

const minLargeSize = 1 << 20

// isLarge reports whether copying a tree takes longer than mounting it.
func isLarge(directory, name string) bool {
	var count int
	var size int64
	_ = walkFiles(directory, name, func(_ string, entry fs.DirEntry) error { // copying reports what cannot be read
		count++
		if info, err := entry.Info(); err == nil && !entry.IsDir() {
			size += info.Size()
		}
		if count > maxRules || size > minLargeSize {
			return fs.SkipAll
		}
		return nil
	})
	return count > maxRules || size > minLargeSize
}

// Installation lists the untracked files that a workspace needs in addition to its commit.
type Installation struct {
	// Snapshot is nil without a setup.
	Snapshot *Snapshot
	// CachedRoots are additional untracked directories, relative to CacheDirectory.
	CachedRoots    []string
	CacheDirectory string
	// Clean removes all other untracked files.
	Clean bool
	// CanMount selects the roots that may be overlays. It is nil if commands see the worker's own paths.
	CanMount func(root string) bool
}

// installedFile names the snapshot that the workspace has copies of. Its ctime is later than that of each intact copy.
const installedFile = "installed"

// Install gives the checkout the untracked files of an installation, as they were saved, and sets w.Overlays.
func (w *Workspace) Install(in Installation) error {
	record := &snapshotRecord{}
	var snapshotCopier filetree.Copier
	if in.Snapshot != nil {
		record = in.Snapshot.record
		snapshotCopier.Source = in.Snapshot.GetFilesDirectory()
	}
	if in.CanMount == nil && len(record.Origin) == len(filepath.Dir(w.Dir)) {
		// pnpm refuses to add a package if its store is not the one that node_modules names.
		setupStore := filepath.Join(filepath.Dir(w.Cache), gateCacheName, cache.PnpmStore)
		snapshotCopier.Replacer = strings.NewReplacer(record.Origin, filepath.Dir(w.Dir), setupStore, filepath.Join(w.Cache, cache.PnpmStore))
	}
	marker := filepath.Join(w.root, installedFile)
	installed, _ := os.ReadFile(marker) // a new workspace has none
	isSameSnapshot := string(installed) == snapshotCopier.Source
	if isSameSnapshot {
		snapshotCopier.LastCopy = filetree.GetChangeTime(marker)
	}
	cacheCopier := filetree.Copier{Source: in.CacheDirectory, LastCopy: snapshotCopier.LastCopy}
	roots := slices.Clone(record.Roots)
	for _, name := range in.CachedRoots {
		if !slices.ContainsFunc(record.Roots, func(root layerRoot) bool { return supervisor.IsWithin(name, root.Name) }) {
			roots = append(roots, layerRoot{Name: name, IsMountable: true})
		}
	}

	var err error
	if in.Clean || !isSameSnapshot {
		err = errors.Join(w.removeUntracked(roots), w.writeExcludes(record.Excludes))
	}
	for i, root := range roots {
		copier := snapshotCopier
		if i >= len(record.Roots) {
			copier = cacheCopier
		}
		err = errors.Join(err, w.installRoot(in, root, copier))
	}
	if in.CanMount == nil {
		err = errors.Join(err, w.resetGeneralCache(in.Snapshot, snapshotCopier))
	}
	if err != nil {
		return fmt.Errorf("install the result of setup: %w", err)
	}
	if len(roots) == 0 && in.Snapshot == nil && isSameSnapshot {
		return nil
	}
	w.InvalidateStatus()
	return os.WriteFile(marker, []byte(snapshotCopier.Source), 0o600)
}

func (w *Workspace) resetGeneralCache(snapshot *Snapshot, copier filetree.Copier) error {
	if snapshot == nil {
		return filetree.RemoveAll(w.GeneralCache)
	}
	copier.Source = snapshot.GetCachesDirectory()
	copier.Destination = filepath.Dir(w.GeneralCache)
	return copier.Copy(cache.General)
}

func (w *Workspace) writeExcludes(rules []byte) error {
	file := filepath.Join(w.root, excludesFile)
	if current, _ := os.ReadFile(file); bytes.Equal(current, rules) {
		return nil
	}
	return os.WriteFile(file, rules, 0o600)
}

// removeUntracked removes each untracked file that is not at or under one of the roots.
func (w *Workspace) removeUntracked(roots []layerRoot) error {
	isKept := map[string]bool{}
	isAncestor := map[string]bool{}
	for _, root := range roots {
		isKept[root.Name] = true
		for name := path.Dir(root.Name); name != "."; name = path.Dir(name) {
			isAncestor[name] = true
		}
	}
	pending, err := w.ListUntracked()
	for i := 0; i < len(pending); i++ {
		name := pending[i]
		fullPath := filepath.Join(w.Dir, name)
		info, statErr := os.Lstat(fullPath)
		switch {
		case isKept[name]:
		case isAncestor[name] && statErr == nil && info.IsDir():
			entries, readErr := os.ReadDir(fullPath)
			err = errors.Join(err, readErr)
			for _, entry := range entries {
				pending = append(pending, path.Join(name, entry.Name()))
			}
		default:
			err = errors.Join(err, filetree.RemoveAll(fullPath))
		}
	}
	return err
}

func (w *Workspace) installRoot(in Installation, root layerRoot, copier filetree.Copier) error {
	// A later commit may have put a file or a symlink where setup had a directory.
	if !w.createDirectories(path.Dir(root.Name)) {
		return nil
	}
	copier.Destination = w.Dir
	if w.IsTracked(root.Name) {
		copier.IsProtected = w.IsTracked
		return copier.Copy(root.Name)
	}
	if !root.IsMountable || in.CanMount == nil || !in.CanMount(root.Name) {
		return copier.Copy(root.Name)
	}
	upper := filepath.Join(w.Scratch, fmt.Sprint("layer-", len(w.Overlays)))
	overlay := supervisor.Mount{Source: upper, Target: root.Name, Layers: []string{filepath.Join(copier.Source, root.Name)}, WorkDirectory: upper + "-work"}
	w.Overlays = append(w.Overlays, overlay)
	mountPoint := filepath.Join(w.Dir, root.Name)
	return errors.Join(filetree.RemoveAll(mountPoint), os.Mkdir(mountPoint, 0o755), os.Mkdir(upper, 0o755), os.Mkdir(overlay.WorkDirectory, 0o700))
}

// createDirectories reports whether each element of a relative path is now a directory.
func (w *Workspace) createDirectories(name string) bool {
	directory := w.Dir
	for element := range strings.SplitSeq(name, "/") {
		directory = filepath.Join(directory, element)
		info, err := os.Lstat(directory)
		if err == nil && !info.IsDir() || err != nil && os.Mkdir(directory, 0o755) != nil {
			return false
		}
	}
	return true
}
