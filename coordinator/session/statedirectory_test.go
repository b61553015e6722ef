package session

import (
	"os"
	"path/filepath"
	"testing"
)

func TestLocateStateDirectory(t *testing.T) {
	t.Setenv("HOME", "/home/user")
	for _, testCase := range []struct{ override, musterHome, xdgStateHome, expected string }{
		{"/override", "/muster", "/xdg", "/override"},
		{"", "/muster", "/xdg", "/muster"},
		{"", "", "/xdg", "/xdg/muster"},
		{"", "", "relative", "/home/user/.local/state/muster"},
	} {
		t.Setenv("MUSTER_HOME", testCase.musterHome)
		t.Setenv("XDG_STATE_HOME", testCase.xdgStateHome)
		actual, err := locateStateDirectory(testCase.override)
		if err != nil || actual != testCase.expected {
			t.Errorf("%+v: directory %q and error %v", testCase, actual, err)
		}
	}
	if _, err := locateStateDirectory("~/state"); !isRefusal(err) {
		t.Errorf("an unexpanded ~ returned %v, expected a refusal", err)
	}
}

func TestInitStateDirectoryDoesNotMarkDirectoryWithOtherFiles(t *testing.T) {
	directory := t.TempDir()
	mustSucceed(t, os.WriteFile(filepath.Join(directory, "notes.txt"), nil, 0o600))
	expected := filepath.Join(directory, "muster-state")
	for range 2 {
		actual, err := initStateDirectory(directory)
		if err != nil || actual != expected {
			t.Errorf("directory %q and error %v, expected %q", actual, err, expected)
		}
	}
	if _, err := os.Stat(filepath.Join(directory, stateMarkerFile)); err == nil {
		t.Error("the user's directory has the state marker")
	}
}
