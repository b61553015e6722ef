package process

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
)

// A record has a line "mark N" and any number of lines "process PID START_TIME". It is not synced: a power failure ends
// the processes too.
const (
	markerLine  = "mark %d\n"
	processLine = "process %d %s\n"
)

func createRecord(recordPath string, marker jobMarker) error {
	return os.WriteFile(recordPath, fmt.Appendf(nil, markerLine, marker), 0o600)
}

func appendRecord(recordPath string, processes []identity) error {
	file, err := os.OpenFile(recordPath, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	var lines []byte
	for _, p := range processes {
		lines = fmt.Appendf(lines, processLine, p.pid, p.startTime)
	}
	_, err = file.Write(lines)
	return errors.Join(err, file.Close())
}

// readRecord skips malformed lines, since a crash may truncate one.
func readRecord(recordPath string) (*processTree, error) {
	text, err := os.ReadFile(recordPath)
	if err != nil {
		return nil, err
	}
	tree := &processTree{}
	for line := range strings.Lines(string(text)) {
		var marker jobMarker
		var p identity
		if _, err := fmt.Sscanf(line, markerLine, &marker); err == nil && marker.isValid() {
			tree.marker = marker
		} else if _, err := fmt.Sscanf(line, processLine, &p.pid, &p.startTime); err == nil {
			tree.known = append(tree.known, p)
		}
	}
	return tree, nil
}

func removeRecord(recordPath string) error {
	if err := os.Remove(recordPath); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
