package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func newContentWriter(content string, result error) func(*os.File) error {
	return func(file *os.File) error {
		_, err := file.WriteString(content)
		return errors.Join(err, result)
	}
}

// expectOnlyFile checks that path has the expected content and mode 0600, and that its directory has no other entry.
func expectOnlyFile(t *testing.T, path, expected string) {
	t.Helper()
	actual, err := os.ReadFile(path)
	if err != nil || string(actual) != expected {
		t.Fatalf("the file contains %q (error: %v), expected %q", actual, err, expected)
	}
	info, err := os.Stat(path)
	if err != nil || info.Mode() != 0o600 {
		t.Errorf("Stat returned %v, %v; expected mode 0600", info, err)
	}
	entries, err := os.ReadDir(filepath.Dir(path))
	if err != nil || len(entries) != 1 {
		t.Errorf("the directory contains %v (error: %v), expected one entry", entries, err)
	}
}

func TestFileIsReplacedOnlyOnSuccess(t *testing.T) {
	errInjected := errors.New("injected error")
	for name, write := range map[string]func(string, func(*os.File) error) error{
		"Write":            func(path string, writeContent func(*os.File) error) error { return Write(path, writeContent) },
		"WriteWithoutSync": WriteWithoutSync,
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "file")
			for _, content := range []string{"first", "second"} {
				if err := write(path, newContentWriter(content, nil)); err != nil {
					t.Fatal(err)
				}
				expectOnlyFile(t, path, content)
			}
			if err := write(path, newContentWriter("partial", errInjected)); !errors.Is(err, errInjected) {
				t.Errorf("the error is %v, expected %v", err, errInjected)
			}
			expectOnlyFile(t, path, "second")
		})
	}
}

func TestMissingParentDirectory(t *testing.T) {
	path := filepath.Join(t.TempDir(), "missing", "file")
	err := Write(path, newContentWriter("content", nil))
	if _, ok := errors.AsType[*CreateError](err); !ok || !errors.Is(err, os.ErrNotExist) {
		t.Errorf("Write returned %v, expected a CreateError", err)
	}
	if err := WriteWithoutSync(path, newContentWriter("content", nil)); err != nil {
		t.Fatal(err)
	}
	expectOnlyFile(t, path, "content")
}
