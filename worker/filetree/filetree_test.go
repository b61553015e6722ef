package filetree

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

type fileContents = map[string]string

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeTree(t *testing.T, directory string, files fileContents) string {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(directory, name)
		requireNoError(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)))
	}
	return directory
}

// expectTree shows a symlink as "-> TARGET".
func expectTree(t *testing.T, directory string, expected fileContents) {
	t.Helper()
	actual := fileContents{}
	requireNoError(t, filepath.WalkDir(directory, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, _ := os.ReadFile(path)
		if target, err := os.Readlink(path); err == nil {
			content = []byte("-> " + target)
		}
		actual[path[len(directory)+1:]] = string(content)
		return nil
	}))
	if !maps.Equal(actual, expected) {
		t.Errorf("got %q, expected %q", actual, expected)
	}
}

func TestCopierUndoesEveryKindOfChange(t *testing.T) {
	source := writeTree(t, t.TempDir(), fileContents{"deps/edited": "aaaa", "deps/removed": "b", "deps/sub/file": "c", "deps/script": "#!/old/python"})
	requireNoError(t, os.Symlink("/old/lib", filepath.Join(source, "deps/link")))
	outside := writeTree(t, t.TempDir(), fileContents{"file": "outside"})
	copier := Copier{Source: source, Destination: t.TempDir(), Replacer: strings.NewReplacer("/old", "/new")}
	requireNoError(t, copier.Copy("deps"))

	joinPath := func(name string) string { return filepath.Join(copier.Destination, "deps", name) }
	copier.LastCopy = GetChangeTime(joinPath("edited"))
	original, err := os.Stat(joinPath("edited"))
	requireNoError(t, err)
	writeTree(t, copier.Destination, fileContents{"deps/edited": "AAAA", "deps/added/file": "d", "deps/tracked": "e"})
	requireNoError(t, errors.Join(
		os.Chtimes(joinPath("edited"), time.Time{}, original.ModTime()),
		os.Remove(joinPath("removed")), os.RemoveAll(joinPath("sub")), os.Symlink(outside, joinPath("sub")),
	))
	copier.IsProtected = func(name string) bool { return name == "deps" || name == "deps/tracked" }
	requireNoError(t, copier.Copy("deps"))
	expectTree(t, copier.Destination, fileContents{
		"deps/edited": "aaaa", "deps/removed": "b", "deps/sub/file": "c", "deps/script": "#!/new/python", "deps/link": "-> /new/lib", "deps/tracked": "e",
	})
	expectTree(t, outside, fileContents{"file": "outside"})
}

func TestMergeUpperLayerReplacesFilesAndFollowsNoSymlink(t *testing.T) {
	upper := writeTree(t, t.TempDir(), fileContents{"both/new": "upper", "both/same": "upper", "linked/file": "upper", "own/skipped/file": "upper"})
	shared := writeTree(t, t.TempDir(), fileContents{"both/same": "shared", "both/old": "shared"})
	outside := t.TempDir()
	requireNoError(t, os.Symlink(outside, filepath.Join(shared, "linked")))
	requireNoError(t, MergeUpperLayer(upper, shared, func(directory string) bool { return filepath.Base(directory) == "skipped" }))
	expectTree(t, shared, fileContents{"both/new": "upper", "both/same": "upper", "both/old": "shared", "linked/file": "upper"})
	expectTree(t, outside, fileContents{})
}

func TestLinkDuplicatesLinksOnlyEqualFiles(t *testing.T) {
	files := fileContents{"same": "text", "other": "new!", "only/here": "text"}
	directory := writeTree(t, t.TempDir(), files)
	original := writeTree(t, t.TempDir(), fileContents{"same": "text", "other": "old!"})
	requireNoError(t, LinkDuplicates(directory, original))
	expectTree(t, directory, files)
	ours, ourError := os.Stat(filepath.Join(directory, "same"))
	theirs, theirError := os.Stat(filepath.Join(original, "same"))
	if errors.Join(ourError, theirError) != nil || !os.SameFile(ours, theirs) {
		t.Errorf("the equal files are not linked: %v, %v", ourError, theirError)
	}
}
