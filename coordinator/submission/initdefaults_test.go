package submission

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/muster/muster/shared/git/checkout"
	"github.com/muster/muster/shared/spec"
)

func runInitDefaults(t *testing.T, root string) (InitResult, error) {
	t.Helper()
	repository, err := checkout.Find(t.Context(), root)
	if err != nil {
		t.Fatal(err)
	}
	return InitDefaults(t.Context(), repository)
}

func TestInitDefaultsOnlyAppends(t *testing.T) {
	root := newRepository(t, map[string]string{"go.mod": "module example"})
	for original, expected := range map[string]string{
		"setup: make":     "setup: make\ngate: go test ./...\n",
		"setup: make\r\n": "setup: make\r\ngate: go test ./...\r\n",
		"gate: custom\n":  "gate: custom\n",
	} {
		writeFile(t, root, spec.DefaultsFileName, original)
		result, err := runInitDefaults(t, root)
		actual, _ := os.ReadFile(filepath.Join(root, spec.DefaultsFileName))
		if err != nil || string(actual) != expected || result.Changed != (original != expected) {
			t.Errorf("%q became %q with result %+v and error %v, expected %q", original, actual, result, err, expected)
		}
	}
}

func TestInitDefaultsRefusesFlowMapping(t *testing.T) {
	root := newRepository(t, map[string]string{"go.mod": "module example", spec.DefaultsFileName: "{setup: make}"})
	_, err := runInitDefaults(t, root)
	expectRefusal(t, err, "so it is unchanged")
}

func TestInitDefaultsDoesNotWriteThroughSymlink(t *testing.T) {
	root := newRepository(t, map[string]string{"go.mod": "module example"})
	outsidePath := filepath.Join(t.TempDir(), "outside.yaml")
	if err := os.Symlink(outsidePath, filepath.Join(root, spec.DefaultsFileName)); err != nil {
		t.Fatal(err)
	}
	_, initErr := runInitDefaults(t, root)
	if _, statErr := os.Stat(outsidePath); initErr == nil || statErr == nil {
		t.Errorf("init returned %v and stat of the link target %v, expected two errors", initErr, statErr)
	}
}
