package toolloop

import (
	"context"
	"io/fs"
	"path"
)

type entry struct {
	fs.DirEntry
	path string
	// ignored entries are visited, but an ignored directory is not traversed.
	ignored bool
}

// walkTree calls visit for each entry under start until visit returns false. The order is breadth-first, so that a
// truncated listing still shows the top-level structure. It follows no symlink below start.
func (r Repository) walkTree(ctx context.Context, start string, visit func(entry) bool) error {
	return r.walkDirectories(ctx, start, func(string) bool { return true }, visit)
}

// walkDirectories is walkTree, limited to the directories for which shouldTraverse returns true.
func (r Repository) walkDirectories(ctx context.Context, start string, shouldTraverse func(directory string) bool, visit func(entry) bool) error {
	info, err := fs.Stat(r.Files, start)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		visit(entry{DirEntry: fs.FileInfoToDirEntry(info), path: start})
		return nil
	}
	rules := newIgnoreRules(r, start)
	for queue := []string{start}; len(queue) > 0; queue = queue[1:] {
		dir := queue[0]
		children, err := fs.ReadDir(r.Files, dir)
		if err != nil && dir == start {
			return err
		}
		rules.loadDirectory(dir)
		for _, child := range children {
			e := entry{DirEntry: child, path: path.Join(dir, child.Name())}
			e.ignored = rules.isIgnored(e)
			if e.IsDir() && !e.ignored && shouldTraverse(e.path) {
				queue = append(queue, e.path)
			}
			if ctx.Err() != nil || !visit(e) {
				return ctx.Err()
			}
		}
	}
	return nil
}
