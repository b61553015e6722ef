package review

import (
	"cmp"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"
)

// openFiles returns the files that the reviewer's tools read. Several repositories are each a directory of the root.
func (input Input) openFiles() (fs.FS, error) {
	if len(input.OtherRepos) == 0 {
		return input.Store.OpenFS(input.Commit)
	}
	mounts := mountFS{}
	for _, repo := range input.listRepos() {
		files, err := repo.Store.OpenFS(repo.Commit)
		if err != nil {
			return nil, err
		}
		mounts[repo.Name] = files
	}
	return mounts, nil
}

// mountFS is a file system whose root has one directory for each key. The root supports only fs.Stat and fs.ReadDir.
type mountFS map[string]fs.FS

func (m mountFS) Open(name string) (fs.File, error) {
	mountName, rest, _ := strings.Cut(name, "/")
	if m[mountName] == nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return m[mountName].Open(cmp.Or(rest, "."))
}

func (m mountFS) Stat(name string) (fs.FileInfo, error) {
	if name == "." || m[name] != nil {
		return directoryInfo(name), nil
	}
	return fs.Stat(struct{ fs.FS }{m}, name) // the wrapper has only Open
}

func (m mountFS) ReadDir(name string) ([]fs.DirEntry, error) {
	if name != "." {
		return fs.ReadDir(struct{ fs.FS }{m}, name)
	}
	var entries []fs.DirEntry
	for _, mountName := range slices.Sorted(maps.Keys(m)) {
		entries = append(entries, fs.FileInfoToDirEntry(directoryInfo(mountName)))
	}
	return entries, nil
}

// directoryInfo is the fs.FileInfo of a directory with this name.
type directoryInfo string

func (d directoryInfo) Name() string     { return string(d) }
func (directoryInfo) Size() int64        { return 0 }
func (directoryInfo) Mode() fs.FileMode  { return fs.ModeDir }
func (directoryInfo) ModTime() time.Time { return time.Time{} }
func (directoryInfo) IsDir() bool        { return true }
func (directoryInfo) Sys() any           { return nil }
