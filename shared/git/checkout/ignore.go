package checkout

import (
	"context"
	"os"
	"path/filepath"
	"slices"
)

// IsIgnoredFile reports whether name, relative to the root, is an existing file that git ignores.
func (c *Checkout) IsIgnoredFile(ctx context.Context, name string) bool {
	path := filepath.Join(c.Root, name)
	if info, err := os.Stat(path); err != nil || info.IsDir() {
		return false
	}
	_, err := c.runner.ReadOutput(ctx, "check-ignore", "--quiet", "--", path)
	return err == nil
}

// FilterIgnored returns those of paths, relative to the root, that git ignores and does not track. A path below a
// symlink is ignored if the symlink is.
func (c *Checkout) FilterIgnored(ctx context.Context, paths []string) ([]string, error) {
	queried := make([]string, len(paths))
	for i, name := range paths {
		queried[i] = truncateAtSymlink(c.Root, name)
	}
	// MatchIgnoreRules bypasses the index, with which git would reject a path in a submodule.
	ignored, err := c.getRootRunner().MatchIgnoreRules(ctx, queried)
	if err != nil {
		return nil, err
	}
	tracked, err := c.getRootRunner().ReadList(ctx, "ls-files", "-z")
	for _, name := range tracked {
		delete(ignored, name)
	}
	return slices.DeleteFunc(slices.Clone(paths), func(name string) bool { return !ignored[truncateAtSymlink(c.Root, name)] }), err
}

// truncateAtSymlink returns the outermost ancestor of name that is a symlink, or name if there is none.
func truncateAtSymlink(root, name string) string {
	for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
		if _, err := os.Readlink(filepath.Join(root, dir)); err == nil {
			name = dir
		}
	}
	return name
}
