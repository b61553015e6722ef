package session

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/muster/muster/shared/job"
)

// stateMarkerFile marks a directory as Muster's. Garbage collection removes files only from such a directory.
const stateMarkerFile = ".muster-state"

// OpenStateDirectory returns the absolute path of the state directory, which it creates if necessary.
func (m *Manager) OpenStateDirectory() (string, error) {
	directory, err := locateStateDirectory(m.config.StateDirectory)
	if err != nil {
		return "", err
	}
	directory, err = filepath.Abs(directory)
	if err == nil {
		directory, err = initStateDirectory(directory)
	}
	if err != nil {
		return "", fmt.Errorf("the state directory cannot be used, so set MUSTER_HOME to another: %w", err)
	}
	return directory, nil
}

// locateStateDirectory returns override or MUSTER_HOME, and otherwise follows the XDG base directory specification, on macOS too.
func locateStateDirectory(override string) (string, error) {
	directory := cmp.Or(override, os.Getenv("MUSTER_HOME"))
	xdgStateHome := os.Getenv("XDG_STATE_HOME")
	switch {
	case strings.HasPrefix(directory, "~"):
		return "", job.Refusef("MUSTER_HOME starts with a ~ that no shell has expanded: write $HOME")
	case directory != "":
		return directory, nil
	case filepath.IsAbs(xdgStateHome):
		return filepath.Join(xdgStateHome, "muster"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", job.Refusef("there is no home directory for the state directory: set MUSTER_HOME")
	}
	return filepath.Join(home, ".local", "state", "muster"), nil
}

// initStateDirectory writes stateMarkerFile to an empty directory. If directory has other files and no marker, it
// uses a subdirectory. It returns the directory that has the marker.
func initStateDirectory(directory string) (string, error) {
	if err := os.MkdirAll(directory, 0o700); err != nil {
		return "", err
	}
	markerPath := filepath.Join(directory, stateMarkerFile)
	entries, err := os.ReadDir(directory)
	switch {
	case err != nil, slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == stateMarkerFile }):
		return directory, err
	case len(entries) > 0:
		// Another process may have written the marker and further files during ReadDir.
		if _, err := os.Stat(markerPath); err == nil {
			return directory, nil
		}
		return initStateDirectory(filepath.Join(directory, "muster-state"))
	}
	_ = os.Chmod(directory, 0o700) // this may fail on a mounted volume; the files inside have private modes anyway
	markerErr := os.WriteFile(markerPath, nil, 0o600)
	ignoreErr := os.WriteFile(filepath.Join(directory, ".gitignore"), []byte("*\n"), 0o600)
	return directory, errors.Join(markerErr, ignoreErr)
}
