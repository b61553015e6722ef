package filestore

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

const (
	quarantineDirectory = "damaged"
	reportFile          = "report.json"
)

// Report records why files were quarantined. Muster never removes them.
type Report struct {
	Detail string `json:"detail"`
	// Acknowledged is set once no action is left to take.
	Acknowledged bool `json:"acknowledged"`
	// Directory holds the report and the files.
	Directory string `json:"-"`
}

func (r Report) String() string {
	return fmt.Sprintf("%s; the original is kept in %s", r.Detail, r.Directory)
}

// Quarantine durably stores a report and files, keyed by name, in a new directory under home.
func Quarantine(stateDirectory string, report Report, files map[string][]byte) (Report, error) {
	parent := filepath.Join(stateDirectory, quarantineDirectory)
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return report, err
	}
	directory, err := os.MkdirTemp(parent, time.Now().UTC().Format("20060102T150405Z-"))
	if err != nil {
		return report, err
	}
	report.Directory = directory
	for name, content := range files {
		err = errors.Join(err, overwriteFile(filepath.Join(directory, name), content))
	}
	err = errors.Join(err, report.save(), syncDirectory(directory), syncDirectory(parent), syncDirectory(stateDirectory))
	if err != nil { // the caller leaves the originals unchanged
		return report, errors.Join(err, os.RemoveAll(directory))
	}
	return report, nil
}

func (r Report) save() error {
	encoded, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return overwriteFile(filepath.Join(r.Directory, reportFile), encoded)
}

// Acknowledge records that the report needs no more action.
func (r Report) Acknowledge() error {
	r.Acknowledged = true
	return r.save()
}

// ListReports returns the reports under home, the oldest first.
func ListReports(stateDirectory string) []Report {
	names, _ := fs.Glob(os.DirFS(stateDirectory), quarantineDirectory+"/*/"+reportFile) // only a malformed pattern is an error
	var reports []Report
	for _, name := range names {
		path := filepath.Join(stateDirectory, name)
		report := Report{Directory: filepath.Dir(path)}
		encoded, err := os.ReadFile(path)
		if err == nil {
			err = json.Unmarshal(encoded, &report)
		}
		if err != nil {
			report.Detail = fmt.Sprintf("stored data was damaged, and its report cannot be read (%v)", err)
		}
		reports = append(reports, report)
	}
	return reports
}

func syncDirectory(path string) error {
	directory, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(directory.Sync(), directory.Close())
}
