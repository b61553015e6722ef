package cache

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/worker/ecosystem"
)

func writeFiles(t *testing.T, directory, content string, names ...string) {
	t.Helper()
	for _, name := range names {
		path := filepath.Join(directory, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
}

func expectFiles(t *testing.T, directory string, expected ...string) {
	t.Helper()
	var actual []string
	err := fs.WalkDir(os.DirFS(directory), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			actual = append(actual, name)
		}
		return err
	})
	if err != nil || !slices.Equal(actual, expected) {
		t.Errorf("got %q, %v, expected %q", actual, err, expected)
	}
}

func TestOnlyDownloadedCratesAreCollected(t *testing.T) {
	source := t.TempDir()
	destination := t.TempDir()
	kept := []string{".fingerprint/serde-json-aa/lib", "build/serde-json-aa/out/made.rs", "deps/libserde_json-aa.rlib"}
	writeFiles(t, source, "", append([]string{".fingerprint/app-bb/bin", "build/app-bb/out/made.rs", "deps/app-bb", "app", "incremental/app-aa/x"}, kept...)...)
	if err := CollectCargoArtifacts(source, destination, map[string]bool{"serde-json": true}); err != nil {
		t.Fatal(err)
	}
	expectFiles(t, destination, kept...)
}

func TestPromoteLeavesOutWhatMavenInstalled(t *testing.T) {
	directories := Directories{Shared: t.TempDir(), Scratch: t.TempDir(), Home: t.TempDir(), VisibleHome: t.TempDir(), VisibleWorkspace: "/workspace"}
	set, err := NewLayered(directories, Project{Ecosystems: []ecosystem.Name{ecosystem.Maven}})
	if err != nil {
		t.Fatal(err)
	}
	for _, mount := range set.Mounts {
		if strings.HasSuffix(mount.Target, ".m2/repository") {
			writeFiles(t, mount.Source, "<versioning>", "org/library/1/library.jar", "org/app/maven-metadata-local.xml", "org/app/1/app.jar")
		}
	}
	if err := set.PromoteLayers(); err != nil {
		t.Fatal(err)
	}
	expectFiles(t, directories.Shared, "maven-repository/org/library/1/library.jar")
	expectFiles(t, set.ListUnshared()[mavenRepository], "org/app/1/app.jar", "org/app/maven-metadata-local.xml")
}

func TestDirectCachesUseTheUsersModuleDownloadsAsAProxy(t *testing.T) {
	modules := t.TempDir()
	writeFiles(t, modules, "", "cache/download/list")
	t.Setenv("GOMODCACHE", modules)
	set, err := NewDirect(Directories{Shared: "/shared", General: t.TempDir()}, Project{Ecosystems: []ecosystem.Name{ecosystem.Go}})
	if err != nil {
		t.Fatal(err)
	}
	entries := set.AddGoDownloads(append(set.Variables, "GOPROXY=https://example.com"))
	for _, expected := range []string{"GOCACHE=/shared/go-build", "GOPROXY=file://" + modules + "/cache/download,https://example.com"} {
		if !slices.Contains(entries, expected) {
			t.Errorf("%s is missing from %q", expected, entries)
		}
	}
}
