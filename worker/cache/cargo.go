package cache

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/muster/muster/shared/atomicfile"
	"github.com/muster/muster/worker/filetree"
)

// Cargo has no build cache outside target/, where it trusts modification times. So only the artifacts of downloaded
// crates, whose sources never change, are kept from one job to the next. Each compilation unit has a directory
// .fingerprint/PACKAGE-HASH, and its artifacts in deps and build have the same hash in their names.

// ListCargoProfiles returns the profile directories under directory, such as target/debug.
func ListCargoProfiles(directory string) []string {
	matches, _ := doublestar.Glob(os.DirFS(directory), "target/{*,*/*}/.fingerprint", doublestar.WithNoFollow()) // the pattern is valid
	profiles := make([]string, len(matches))
	for i, match := range matches {
		profiles[i] = path.Dir(match)
	}
	return profiles
}

// CollectCargoArtifacts adds the artifacts of some crates in the profile directory source to the one at destination.
func CollectCargoArtifacts(source, destination string, crates map[string]bool) error {
	root, err := os.OpenRoot(source)
	if err != nil {
		return err
	}
	defer root.Close()
	hashes := map[string]bool{}
	units, _ := fs.ReadDir(root.FS(), ".fingerprint") // there is none if nothing was compiled
	for _, unit := range units {
		name, hash := splitUnitName(unit.Name())
		hashes[hash] = crates[name]
	}
	// The fingerprints come last, so that a job that starts meanwhile finds none without its artifacts.
	for _, directory := range []string{"deps", "build", ".fingerprint"} {
		if info, err := root.Lstat(directory); err != nil || !info.IsDir() {
			continue
		}
		entries, readErr := fs.ReadDir(root.FS(), directory)
		err = errors.Join(err, readErr)
		for _, entry := range entries {
			if _, hash := splitUnitName(entry.Name()); hashes[hash] {
				name := filepath.Join(directory, entry.Name())
				err = errors.Join(err, collectNewerFiles(filepath.Join(source, name), filepath.Join(destination, name)))
			}
		}
	}
	return err
}

// splitUnitName splits NAME-HASH, which may have an extension.
func splitUnitName(fileName string) (name, hash string) {
	stem, _, _ := strings.Cut(fileName, ".")
	separator := strings.LastIndexByte(stem, '-')
	return stem[:max(separator, 0)], stem[separator+1:]
}

// minLinkedSize separates compiler output, which is replaced as a whole and can be linked, from the small files that
// Cargo rewrites in place.
const minLinkedSize = 16 << 10

func collectNewerFiles(source, destination string) error {
	return filepath.WalkDir(source, func(from string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		to := destination + from[len(source):]
		if existing, err := os.Lstat(to); !info.Mode().IsRegular() || err == nil && !info.ModTime().After(existing.ModTime()) {
			return nil
		}
		if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
			return err
		}
		return atomicfile.Replace(to, func(temporaryPath string) error {
			if info.Size() >= minLinkedSize && os.Link(from, temporaryPath) == nil {
				return nil
			}
			return filetree.CopyFile(from, temporaryPath, info)
		})
	})
}
