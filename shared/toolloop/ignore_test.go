package toolloop

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/shared/git/gittest"
)

// listUnignoredFiles returns the sorted paths of the files under start that are not ignored.
func listUnignoredFiles(t *testing.T, r Repository, start string) []string {
	t.Helper()
	var paths []string
	gittest.RequireNoError(t, r.walkTree(t.Context(), start, func(e entry) bool {
		if !e.ignored && !e.IsDir() {
			paths = append(paths, e.path)
		}
		return true
	}))
	slices.Sort(paths)
	return paths
}

func TestIgnoreRulesAgreeWithGit(t *testing.T) {
	dir := t.TempDir()
	gittest.RunShell(t, dir, `git init -q && for d in . d d/d d/e e/d; do
		mkdir -p $d && (cd $d && touch a b ab a.log '{a,b}' '#a' '!a' ' a' 'a '); done`)
	patterns := []string{
		"a", "/a", "!a", "*.log", "!*.log", "{a,b}", "*.{log,md}", "d", "d/", "!d/", "/d/d", "d/*", "d/**", "**/d/a", "d/**/b", "a/",
		"*", "!*/", "?", "[ab]", "[!a]", "[[:alpha:]]b", "#a", `\#a`, `\!a`, " a", "a ", `a\ `, "b\r", "a[",
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range 100 {
		contents := map[string]string{}
		for _, name := range []string{".gitignore", "d/.gitignore"} {
			for range 1 + random.IntN(4) {
				contents[name] += patterns[random.IntN(len(patterns))] + "\n"
			}
			gittest.RequireNoError(t, os.WriteFile(filepath.Join(dir, name), []byte(contents[name]), 0o600))
		}
		output := gittest.RunShell(t, dir, "printf '\\0'; git ls-files -z --others --exclude-standard")
		expected := strings.FieldsFunc(output, func(r rune) bool { return r == 0 })
		if actual := listUnignoredFiles(t, Repository{Files: os.DirFS(dir)}, "."); !slices.Equal(actual, expected) {
			t.Fatalf("with %q, the files are\n%q, expected\n%q", contents, actual, expected)
		}
	}
}

func TestRequestedIgnoredDirectoryIsTraversed(t *testing.T) {
	r := newTestRepository(map[string]string{".gitignore": "out/\n*.log\n", "out/[id]/a.js": "", "out/[id]/a.log": "", "out/[id]/out/b.js": ""})
	expected := []string{"out/[id]/a.js"}
	if actual := listUnignoredFiles(t, r, "out/[id]"); !slices.Equal(actual, expected) {
		t.Errorf("the files are %q, expected %q", actual, expected)
	}
}
