package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/muster/muster/shared/git"
)

// CollectEdits returns the differences from the commit that is checked out, excluding ignored files.
func (w *Worktree) CollectEdits(ctx context.Context) ([]git.Edit, error) {
	if err := w.checkSubmodules(ctx); err != nil {
		return nil, err
	}
	modified, untracked, err := w.listChangedPaths(ctx)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(untracked, hasTrailingSlash); i >= 0 {
		return nil, &git.InvalidChangeError{Err: fmt.Errorf("%s is a nested git repository, which cannot be part of a change", untracked[i])}
	}
	edits, err := w.readEdits(ctx, slices.Compact(slices.Sorted(slices.Values(append(modified, untracked...)))))
	if err != nil {
		return nil, err
	}
	return edits, w.storeLFSObjects(edits)
}

// readEdits returns the content that git would store for paths, and omits those that are unchanged.
func (w *Worktree) readEdits(ctx context.Context, paths []string) ([]git.Edit, error) {
	filters, err := w.getFilterAttributes(ctx, paths)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(w.dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	edits := make([]git.Edit, len(paths))
	remaining := sizeAllowance{git.MaxChangeBytes, maxLFSChangeBytes}
	for i, p := range paths {
		edits[i], err = w.readEdit(root, p, filters[p], &remaining)
		if err != nil {
			return nil, &git.InvalidChangeError{Err: err}
		}
	}
	if err := w.applyAttributeConversions(ctx, edits); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(edits, func(e git.Edit) bool {
		old := w.entries.findEntry(e.Path)
		return old != nil && old.mode() == e.Mode && old.entry().ID == w.objects.ComputeObjectID("blob", e.Content)
	}), nil
}

// sizeAllowance is the number of bytes that a change may still add, in git and in LFS.
type sizeAllowance struct{ gitBytes, lfsBytes int64 }

func (w *Worktree) readEdit(root *os.Root, name, filter string, remaining *sizeAllowance) (git.Edit, error) {
	e := git.Edit{Path: name}
	if w.hasNonDirectoryAncestor(name) {
		return e, nil
	}
	info, err := root.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return e, nil
	case err != nil:
		return e, err
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := root.Readlink(name)
		return git.Edit{Path: name, Mode: git.ModeSymlink, Content: []byte(target)}, err
	case !info.Mode().IsRegular():
		return e, nil
	case strings.Contains(filter, "crypt"):
		return e, fmt.Errorf("%s would be committed unencrypted, since workers do not run the filter %s: do not modify it", name, filter)
	}
	e.Mode = git.ModeFromPermissions(int64(info.Mode()))
	if filter == "lfs" && !w.isSensitiveFile(root, name, info.Size()) {
		remaining.lfsBytes -= info.Size()
		if remaining.lfsBytes < 0 {
			return e, errLFSTooLarge
		}
		e.Content, e.Pointer, err = readLFSFile(root, name)
		return e, err
	}
	remaining.gitBytes -= info.Size()
	if remaining.gitBytes < 0 {
		return e, git.ErrTooLarge
	}
	e.Content, err = root.ReadFile(name)
	return e, err
}

func (w *Worktree) isSensitiveFile(root *os.Root, name string, size int64) bool {
	if w.IsSensitive == nil || size > git.MaxChangeBytes {
		return false
	}
	content, err := root.ReadFile(name)
	return err == nil && w.IsSensitive(content)
}

// applyAttributeConversions replaces the content of edits that .gitattributes may apply to by the content that git
// would store, for example with normalized line endings.
func (w *Worktree) applyAttributeConversions(ctx context.Context, edits []git.Edit) error {
	editsByPath := map[string]*git.Edit{}
	var input strings.Builder
	for i, e := range edits {
		if e.Mode.IsFile() && e.Pointer.Size == 0 && w.hasAttributes(e.Path) && (w.IsSensitive == nil || !w.IsSensitive(e.Content)) {
			editsByPath[e.Path] = &edits[i]
			input.WriteString(e.Path + "\x00")
		}
	}
	if len(editsByPath) == 0 {
		return nil
	}
	// The files are staged in a copy of the index, so that the original still describes the commit.
	scratch := New(w.objects, w.dir, w.indexPath+".edits")
	defer os.Remove(scratch.indexPath)
	if err := git.CopyFile(w.indexPath, scratch.indexPath); err != nil {
		return err
	}
	if _, err := scratch.runner.RunWithInput(ctx, input.String(), "update-index", "--add", "--replace", "-z", "--stdin"); err != nil {
		return &git.InvalidChangeError{Err: err}
	}
	staged, err := scratch.runner.ReadList(ctx, "ls-files", "-z", "--format=%(objectname) %(path)")
	for _, line := range staged {
		id, name, _ := strings.Cut(line, " ")
		if e := editsByPath[name]; e != nil && err == nil {
			e.Content, err = w.objects.ReadBlob(id)
		}
	}
	return err
}

// hasAttributes reports whether an ancestor directory of file has a .gitattributes, which may be file itself.
func (w *Worktree) hasAttributes(file string) bool {
	for dir := file; dir != "."; {
		dir = path.Dir(dir)
		if _, err := os.Lstat(filepath.Join(w.dir, dir, ".gitattributes")); err == nil {
			return true
		}
	}
	return false
}
