package toolloop

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

type listInput struct {
	Path    string `json:"path,omitempty" jsonschema:"The directory to list; by default, the repository's root"`
	Pattern string `json:"pattern,omitempty" jsonschema:"A glob that the files must match, such as *.go or src/**/*_test.py"`
}

func (r Repository) listFiles(ctx context.Context, in listInput) (string, error) {
	start, err := r.ResolvePath(in.Path)
	if err != nil {
		return "", err
	}
	pattern, err := parseGlob(in.Pattern)
	if err != nil {
		return "", err
	}
	var lines []string
	var note string
	err = r.walkTree(ctx, start, func(e entry) bool {
		switch {
		case pattern != "" && (e.ignored || e.IsDir() || !matchesGlob(pattern, start, e.path)):
		case len(lines) == maxListedEntries:
			note = "\n[There are more. List a directory, or narrow the pattern.]"
		case e.IsDir() && e.ignored:
			lines = append(lines, e.path+"/ (ignored)")
		case e.IsDir():
			lines = append(lines, e.path+"/")
		case !e.ignored:
			lines = append(lines, e.path)
		}
		return note == ""
	})
	slices.Sort(lines)
	return cmp.Or(strings.Join(lines, "\n"), "[No files.]") + note, err
}

func parseGlob(text string) (string, error) {
	pattern := strings.TrimPrefix(text, "./")
	if !doublestar.ValidatePattern(pattern) {
		return "", fmt.Errorf("%q is not a valid glob", text)
	}
	return pattern, nil
}

// matchesGlob matches pattern against the base name of name, its path relative to start, and its full path.
func matchesGlob(pattern, start, name string) bool {
	return slices.ContainsFunc([]string{path.Base(name), strings.TrimPrefix(name, start+"/"), name}, func(form string) bool {
		return doublestar.MatchUnvalidated(pattern, form)
	})
}
