package lessons

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/muster/muster/shared/atomicfile"
)

// ExportToFile writes lessons to the Markdown file at path: it creates a playbook, or updates the lessons' section
// of an existing file. It reports whether the file has changed.
func ExportToFile(path string, lessons []Lesson) (changed bool, err error) {
	if filepath.Ext(path) == ".json" {
		return false, errors.New("a playbook is Markdown; for JSON, redirect muster lessons export --json")
	}
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return true, os.WriteFile(path, []byte(FormatPlaybook(lessons)), 0o666)
	}
	if err != nil || !info.Mode().IsRegular() {
		return false, cmp.Or(err, errors.New("it is not a regular file"))
	}
	oldContent, err := os.ReadFile(path)
	if err != nil {
		return false, err
	}
	newContent, err := UpdatePlaybook(oldContent, lessons)
	if err != nil || bytes.Equal(newContent, oldContent) {
		return false, err
	}
	return true, replaceFileContent(path, info, newContent)
}

// replaceFileContent preserves the file's mode, symlinks and hard links. It is atomic unless the file has several hard links.
func replaceFileContent(path string, info fs.FileInfo, content []byte) error {
	if info.Mode()&0o200 == 0 {
		return errors.New("it is read-only")
	}
	if info.Sys().(*syscall.Stat_t).Nlink > 1 { // a rename would leave the other links with the old content
		return os.WriteFile(path, content, 0)
	}
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, func(file *os.File) error {
		if _, err := file.Write(content); err != nil {
			return err
		}
		return file.Chmod(info.Mode())
	})
}
