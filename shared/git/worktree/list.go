package worktree

import (
	"cmp"
	"context"
	"iter"
	"math"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// SetExcludesFile adds a file of ignore rules. It need not exist, and may change at any time.
func (w *Worktree) SetExcludesFile(file string) {
	w.runner.Options = append(slices.Clip(w.runner.Options), "-c", "core.excludesFile="+file)
}

var ruleEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?", "\r", "?")

// FormatIgnoreRule returns the .gitignore line that matches the path name.
func FormatIgnoreRule(name string) string { return "/" + ruleEscaper.Replace(name) + "\n" }

// ListUntracked lists the paths, ignored or not, that are in neither the commit nor its submodules. An untracked
// directory is listed without its contents. It starts no git process, and also lists what git skips, such as FIFOs and
// nested .git directories.
func (w *Worktree) ListUntracked() ([]string, error) {
	paths, err := w.listOwnUntracked(math.MaxInt)
	for directory, submodule := range w.submodules {
		submodulePaths, innerErr := submodule.ListUntracked()
		paths = append(paths, prefixPaths(directory, submodulePaths)...)
		err = cmp.Or(err, innerErr)
	}
	return paths, err
}

// listOwnUntracked does not descend into submodules. It stops reading directories once it has limit paths.
func (w *Worktree) listOwnUntracked(limit int) (paths []string, err error) {
	isDirectory := map[string]bool{}
	for _, directory := range w.layout.directories {
		isDirectory[directory] = true
	}
	for pending := []string{"."}; len(pending) > 0 && len(paths) < limit; pending = pending[1:] {
		entries, readErr := os.ReadDir(filepath.Join(w.dir, pending[0]))
		err = cmp.Or(err, readErr)
		for _, entry := range entries {
			name := path.Join(pending[0], entry.Name())
			switch {
			case isDirectory[name] && entry.IsDir():
				pending = append(pending, name)
			case name != ".git" && w.entries.findEntry(name) == nil && !w.isTrackedInOtherCase(name):
				paths = append(paths, name)
			}
		}
	}
	return paths, err
}

// isTrackedInOtherCase handles the default file system of macOS, which is case-insensitive.
func (w *Worktree) isTrackedInOtherCase(name string) bool {
	return runtime.GOOS == "darwin" && slices.ContainsFunc(w.entries, func(e indexEntry) bool {
		return len(e.path) >= len(name) && strings.EqualFold((e.path + "/")[:len(name)+1], name+"/")
	})
}

// IsTracked reports whether the commit or one of its submodules has a file or a directory at this path.
func (w *Worktree) IsTracked(name string) bool {
	for directory, submodule := range w.submodules {
		if rest, isInside := strings.CutPrefix(name, directory+"/"); isInside {
			return submodule.IsTracked(rest)
		}
	}
	next, _ := slices.BinarySearchFunc(w.entries, name+"/", func(e indexEntry, prefix string) int { return strings.Compare(e.path, prefix) })
	return w.entries.findEntry(name) != nil || next < len(w.entries) && strings.HasPrefix(w.entries[next].path, name+"/")
}

// TrackedFiles yields the paths of the commit's files. A submodule counts as one file.
func (w *Worktree) TrackedFiles() iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := range w.entries {
			if !yield(w.entries[i].path) {
				return
			}
		}
	}
}

// TrackedDirectories returns the paths of the commit's directories, including ".".
func (w *Worktree) TrackedDirectories() []string {
	return append([]string{"."}, w.layout.directories...)
}

// ListUnignored lists the untracked paths that would be part of a change. A directory is listed without its contents.
func (w *Worktree) ListUnignored(ctx context.Context) ([]string, error) {
	return trimTrailingSlashes(w.listOtherFiles(ctx, "--directory", "--no-empty-directory"))
}

func trimTrailingSlashes(paths []string, err error) ([]string, error) {
	for i, name := range paths {
		paths[i] = strings.TrimSuffix(name, "/")
	}
	return paths, err
}

// HasTrackedContent reports whether the commit has a file with this content.
func (w *Worktree) HasTrackedContent(content []byte) bool {
	id := w.objects.ComputeObjectID("blob", content)
	return slices.ContainsFunc(w.entries, func(e indexEntry) bool { return e.entry().ID == id })
}
