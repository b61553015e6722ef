package toolloop

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"
)

func TestMapListsEachDirectory(t *testing.T) {
	files := fstest.MapFS{".gitignore": {Data: []byte("build/\n")}}
	for _, name := range []string{"go.mod", "a b\nc", "build/out", "vendor/x/x.go", "src/main/java/App.java", "src/main/java/util/Util.java"} {
		files[name] = &fstest.MapFile{}
	}
	const expected = `./: src/ vendor/ .gitignore "a b\nc" go.mod
src/main/java/: util/ App.java
src/main/java/util/: Util.java`
	if actual := (Repository{Files: files}).RenderMap(); actual != expected {
		t.Errorf("the map is\n%s\nexpected\n%s", actual, expected)
	}
}

// uniformTree is a file system of unlimited depth, in which every directory has the same entries.
type uniformTree struct {
	fstest.MapFS
	entries   []fs.DirEntry
	readCount int
}

func (u *uniformTree) ReadDir(string) ([]fs.DirEntry, error) {
	u.readCount++
	return u.entries, nil
}

func TestMapOfALargeRepositoryIsBounded(t *testing.T) {
	for _, shape := range []struct{ directoryCount, fileCount int }{{20, 200}, {2000, 0}, {1, 0}, {0, 100_000}} {
		tree := &uniformTree{}
		directory, _ := fs.Stat(fstest.MapFS{"d/f": {}}, "d")
		file, _ := fs.Stat(fstest.MapFS{"f": {}}, "f")
		for i := range shape.directoryCount + shape.fileCount {
			info := file
			if i < shape.directoryCount {
				info = directory
			}
			tree.entries = append(tree.entries, renamedEntry{fs.FileInfoToDirEntry(info), fmt.Sprint("entry", i)})
		}
		text := Repository{Files: tree}.RenderMap()
		if len(text) > maxMapBytes+maxMapLineBytes || tree.readCount > maxMapDirectories {
			t.Errorf("%+v: the map has %d bytes after %d directory reads", shape, len(text), tree.readCount)
		}
		if !strings.Contains(text, " (+") && !strings.Contains(text, "not mapped") {
			t.Errorf("%+v: the map does not say that it is incomplete:\n%s", shape, text)
		}
	}
}

type renamedEntry struct {
	fs.DirEntry
	name string
}

func (e renamedEntry) Name() string { return e.name }
