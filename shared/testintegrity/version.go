package testintegrity

import (
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/muster/muster/shared/testintegrity/syntax"
)

// version is the repository before or after a change. It implements harness.Files.
type version struct {
	files fs.FS
	// err is the first failure to read. What could not be read counts as absent until the analysis ends.
	err                 error
	hasTestsByDirectory map[string]bool
}

func newVersion(files fs.FS) *version {
	return &version{files: files, hasTestsByDirectory: map[string]bool{}}
}

func (v *version) recordError(err error) {
	if v.err == nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrInvalid) {
		v.err = err
	}
}

// getMode returns the mode of the file or directory at filePath, and whether there is one.
func (v *version) getMode(filePath string) (fs.FileMode, bool) {
	info, err := fs.Lstat(v.files, filePath)
	if err != nil {
		v.recordError(err)
		return 0, false
	}
	return info.Mode(), true
}

func (v *version) hasPath(filePath string) bool {
	_, exists := v.getMode(filePath)
	return exists
}

// readEntry returns the content of a file, or the target of a symlink.
func (v *version) readEntry(filePath string) (content string, mode fs.FileMode, exists bool) {
	mode, exists = v.getMode(filePath)
	if !exists || mode.IsDir() {
		return "", 0, false
	}
	data, err := fs.ReadFile(v.files, filePath)
	v.recordError(err)
	return string(data), mode, true
}

// Read follows symlinks to files.
func (v *version) Read(filePath string) (string, bool) {
	const maxHops = 8
	for range maxHops {
		content, mode, exists := v.readEntry(filePath)
		if mode&fs.ModeSymlink == 0 {
			return content, exists
		}
		filePath = path.Join(path.Dir(filePath), content)
	}
	return "", false
}

// Glob returns nothing for an invalid pattern.
func (v *version) Glob(pattern string) []string {
	matches, _ := doublestar.Glob(v.files, pattern, doublestar.WithNoFollow())
	return matches
}

// hasTests reports whether there is a test file at or under root.
func (v *version) hasTests(root string) bool {
	isFound, isCached := v.hasTestsByDirectory[root]
	if isCached {
		return isFound
	}
	v.recordError(fs.WalkDir(v.files, root, func(filePath string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		isFound = classifyPath(filePath) == roleTest
		if !isFound && syntax.DetectLanguage(filePath) == syntax.Rust {
			content, _ := v.Read(filePath)
			isFound = strings.Contains(content, "test]")
		}
		if isFound {
			return fs.SkipAll
		}
		return nil
	}))
	v.hasTestsByDirectory[root] = isFound
	return isFound
}
