package worktree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/muster/muster/shared/git"
)

// Git would buffer a filter's output in memory, so a Worktree implements the LFS filter itself. Git checks out the
// pointer. The Worktree overwrites it with the content and records the new stat data in the index, so git considers the
// file unchanged.

// maxLFSChangeBytes is the maximum total size of the LFS content in one change.
const maxLFSChangeBytes = 4 << 30

var errLFSTooLarge = errors.New("the change's LFS files are larger than the limit of 4 GiB")

// replaceLFSPointers overwrites the checked-out pointers with their content. A pointer whose object is not available
// remains.
func (w *Worktree) replaceLFSPointers(ctx context.Context) error {
	if w.Exchange == nil || !w.usesLFS {
		return nil
	}
	paths, pointers, err := w.listLFSPointerFiles(ctx)
	if err != nil || len(paths) == 0 {
		return err
	}
	if err := w.Exchange.Fetch(ctx, pointers); err != nil {
		return err
	}
	root, err := os.OpenRoot(w.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for i, name := range paths {
		if w.objects.LFSDirectory().Has(pointers[i]) {
			if err := w.writeLFSContent(root, name, pointers[i]); err != nil {
				return err
			}
		}
	}
	return git.OverwriteFile(w.indexPath, w.entries.encode(w.objects.Format()))
}

func (w *Worktree) listLFSPointerFiles(ctx context.Context) (paths []string, pointers []git.LFSPointer, err error) {
	tracked, err := w.runner.ReadList(ctx, "--no-literal-pathspecs", "ls-files", "-z", ":(attr:filter=lfs)")
	for _, name := range tracked {
		e := w.entries.findEntry(name)
		if e == nil || !git.IsPointerSize(e.fileSize()) || !e.entry().Mode.IsFile() {
			continue
		}
		if p, ok := w.objects.ReadLFSPointer(e.entry().ID); ok && w.matchesBlob(name, e.entry().ID) {
			paths = append(paths, name)
			pointers = append(pointers, p)
		}
	}
	return paths, pointers, err
}

func (w *Worktree) writeLFSContent(root *os.Root, name string, p git.LFSPointer) error {
	object, err := w.objects.LFSDirectory().Open(p)
	if err != nil {
		return err
	}
	defer object.Close()
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_TRUNC, 0)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, object)
	var stat unix.Stat_t
	if err := errors.Join(err, file.Close(), unix.Lstat(filepath.Join(w.dir, name), &stat)); err != nil {
		return err
	}
	return w.entries.updateEntry(name, w.entries.findEntry(name).entry(), &stat)
}

// getFilterAttributes maps paths to the value of their filter attribute.
func (w *Worktree) getFilterAttributes(ctx context.Context, paths []string) (map[string]string, error) {
	paths = slices.DeleteFunc(slices.Clone(paths), func(p string) bool { return !w.hasAttributes(p) })
	if len(paths) == 0 {
		return map[string]string{}, nil
	}
	out, err := w.runner.RunWithInput(ctx, strings.Join(paths, "\x00"), "check-attr", "-z", "--stdin", "filter")
	filters := map[string]string{}
	for fields := range slices.Chunk(strings.Split(out, "\x00"), 3) {
		if len(fields) == 3 {
			filters[fields[0]] = fields[2]
		}
	}
	return filters, err
}

// readLFSFile returns the pointer to an LFS file's content. As in git-lfs, an empty file or a pointer is returned
// unchanged.
func readLFSFile(root *os.Root, name string) (content []byte, pointer git.LFSPointer, err error) {
	file, err := root.OpenFile(name, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, pointer, err
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, git.MaxPointerBytes+1))
	if _, isPointer := git.ParsePointer(head); err != nil || isPointer || len(head) == 0 {
		return head, pointer, err
	}
	if bytes.HasPrefix(head, []byte(git.PointerHeader)) {
		return nil, pointer, fmt.Errorf("%s is an LFS pointer that was edited because its content is missing: run git lfs pull, and start a new mission", name)
	}
	pointer, err = git.ComputePointer(io.MultiReader(bytes.NewReader(head), file))
	return pointer.Encode(), pointer, err
}

// storeLFSObjects copies the content of the edits' LFS files into the local store. It uploads nothing: the caller must
// check that content for secrets, and pass it to Exchange.Upload before it stores the edits.
func (w *Worktree) storeLFSObjects(edits []git.Edit) error {
	for _, e := range edits {
		if e.Pointer.Size == 0 || w.objects.LFSDirectory().Has(e.Pointer) {
			continue
		}
		if err := w.storeLFSObject(e); err != nil {
			return err
		}
	}
	return nil
}

func (w *Worktree) storeLFSObject(e git.Edit) error {
	file, err := w.openFile(e.Path)
	if err != nil {
		return &git.InvalidChangeError{Err: err}
	}
	defer file.Close()
	err = w.objects.LFSDirectory().Add(e.Pointer, file)
	if errors.Is(err, git.ErrContentMismatch) {
		return &git.InvalidChangeError{Err: fmt.Errorf("%s changed while it was being read", e.Path)}
	}
	return err
}
