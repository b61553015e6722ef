package toolloop

import (
	"context"
	"path"
	"slices"

	"github.com/muster/muster/shared/pathset"
)

// maxVisitedEntries bounds a traversal that no tool call has asked for.
const maxVisitedEntries = 20_000

// Selection is the part of a repository that a list of patterns selects. It omits what git ignores.
type Selection struct {
	// Files are the regular files that match, shallowest first. No path goes through a symlink.
	Files []string
	// Entries maps each traversed directory to the names in it. A subdirectory's name ends in a slash.
	Entries map[string][]string
}

// SelectFiles returns the files that match patterns, which have the syntax of package pathset.
func (r Repository) SelectFiles(ctx context.Context, patterns []string) (Selection, error) {
	selection := Selection{Entries: map[string][]string{}}
	mayContainMatch := func(directory string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool { return pathset.Overlap(pattern, directory+"/") })
	}
	visitedCount := 0
	err := r.walkDirectories(ctx, ".", mayContainMatch, func(e entry) bool {
		visitedCount++
		if e.ignored {
			return true
		}
		name := e.Name()
		if e.IsDir() {
			name += "/"
		}
		selection.Entries[path.Dir(e.path)] = append(selection.Entries[path.Dir(e.path)], name)
		if e.Type().IsRegular() && pathset.Match(patterns, e.path) {
			selection.Files = append(selection.Files, e.path)
		}
		return visitedCount < maxVisitedEntries
	})
	return selection, err
}

// findFilesNamed returns the paths of the files whose base name is name.
func (r Repository) findFilesNamed(ctx context.Context, name string) (paths []string) {
	visitedCount := 0
	_ = r.walkTree(ctx, ".", func(e entry) bool { // the result is only a suggestion
		visitedCount++
		if !e.ignored && !e.IsDir() && e.Name() == name {
			paths = append(paths, e.path)
		}
		return visitedCount < maxVisitedEntries
	})
	return paths
}
