package network

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/muster/muster/worker/network/endpoint"
)

// Host is a derived host that a repository's jobs have used.
type Host struct {
	// Name has the syntax of the network key.
	Name string
	// Source specifies where the host was derived from.
	Source string
}

// hostRecord is one line of a repository's file.
type hostRecord struct {
	endpoint.Endpoint
	Source string `json:"source"`
}

// ReadRecordedHosts returns the derived hosts that the jobs of the repository with the id repo have used, sorted by name.
func ReadRecordedHosts(stateDirectory, repo string) ([]Host, error) {
	records, err := readRecords(stateDirectory, repo)
	var hosts []Host
	for _, entry := range records {
		hosts = append(hosts, Host{Name: entry.FormatAllowlistEntry(), Source: entry.Source})
	}
	slices.SortStableFunc(hosts, func(a, b Host) int { return cmp.Compare(a.Name, b.Name) })
	return slices.CompactFunc(hosts, func(a, b Host) bool { return a.Name == b.Name }), err
}

// FormatRecordedHosts returns the result of ReadRecordedHosts as a comma-separated list with each host's source, or "".
func FormatRecordedHosts(stateDirectory, repo string) (string, error) {
	hosts, err := ReadRecordedHosts(stateDirectory, repo)
	descriptions := make([]string, len(hosts))
	for i, host := range hosts {
		descriptions[i] = fmt.Sprintf("%s (%s)", host.Name, host.Source)
	}
	return strings.Join(descriptions, ", "), err
}

// getStatePath returns the path of the file for key in a subdirectory of the network state.
func getStatePath(stateDirectory, subdirectory, key string) string {
	digest := sha256.Sum256([]byte(key))
	return filepath.Join(stateDirectory, "network", subdirectory, fmt.Sprintf("%x.json", digest[:16]))
}

// readRecords skips a line that an interrupted write has left incomplete.
func readRecords(stateDirectory, repo string) ([]hostRecord, error) {
	content, err := os.ReadFile(getStatePath(stateDirectory, "repositories", repo))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read the recorded hosts: %w", err)
	}
	var records []hostRecord
	for line := range bytes.Lines(content) {
		var entry hostRecord
		err := json.Unmarshal(line, &entry)
		if err == nil {
			records = append(records, entry)
		}
	}
	return records, nil
}

// appendRecord adds entry unless it exists. It uses one write in append mode, so workers can share the file.
func appendRecord(stateDirectory, repo string, entry hostRecord) error {
	records, err := readRecords(stateDirectory, repo)
	if err != nil || slices.Contains(records, entry) {
		return err
	}
	line, err := json.Marshal(entry)
	if err != nil {
		return err
	}
	path := getStatePath(stateDirectory, "repositories", repo)
	err = os.MkdirAll(filepath.Dir(path), 0o700)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(append([]byte("\n"), line...)) // the newline ends any incomplete line
	return errors.Join(err, file.Close())
}
