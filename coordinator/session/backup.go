package session

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/muster/muster/coordinator/maintenance"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/submission"
	"github.com/muster/muster/shared/atomicfile"
	"github.com/muster/muster/shared/bus/backup"
	"github.com/muster/muster/shared/job"
)

// BackupResult is the content of a backup that was written or restored.
type BackupResult struct {
	backup.Contents
	// Damage describes each fault in the stored data. The backup contains only the intact part.
	Damage []string `json:"damage,omitempty"`
}

// ReconcileError reports that a backup was restored, but that not every mission was reconciled with its refs.
type ReconcileError struct{ Err error }

func (e *ReconcileError) Error() string {
	return fmt.Sprintf("the backup is restored, but not every mission was compared with this repository: %v", e.Err)
}

// WriteBackup writes all stored data to a new file at path, atomically. Damaged data is not an error, because the
// intact part may be the only copy.
func (m *Manager) WriteBackup(ctx context.Context, path string) (BackupResult, error) {
	var result BackupResult
	if _, err := os.Lstat(path); err == nil {
		return result, job.Refusef("%s exists, and a backup replaces nothing: choose another name", path)
	}
	s, err := m.Connect(ctx)
	if err != nil {
		return result, err
	}
	defer s.Close()
	check := maintenance.DataCheck{Bus: s.bus, StateDirectory: s.stateDirectory}
	for _, finding := range check.Run(ctx) {
		if finding.Level == maintenance.LevelFault {
			result.Damage = append(result.Damage, finding.Detail)
			m.notifyf("The stored data is damaged: %s.", finding.Detail)
		}
	}
	err = atomicfile.Write(path, func(file *os.File) (err error) {
		result.Contents, err = backup.Write(ctx, s.bus, file, mission.FormatVersion)
		return err
	})
	if createErr, ok := errors.AsType[*atomicfile.CreateError](err); ok {
		return result, job.Refusef("%s cannot be written (%v): name a file in a writable directory", path, createErr.Err)
	}
	return result, err
}

// RestoreBackup restores the backup at path into empty storage, and reconciles its unfinished missions with their refs.
func (m *Manager) RestoreBackup(ctx context.Context, path string) (BackupResult, error) {
	file, err := os.Open(path)
	if err != nil {
		return BackupResult{}, submission.NewPathError(err, "a file that muster backup wrote")
	}
	defer file.Close()
	s, err := m.dial(ctx, ownerAccount)
	if err != nil {
		return BackupResult{}, err
	}
	defer s.Close()
	contents, err := backup.Restore(ctx, s.bus, file, mission.FormatVersion)
	if err != nil {
		return BackupResult{}, err
	}
	if err := s.reconcileRestoredMissions(ctx); err != nil {
		return BackupResult{}, &ReconcileError{Err: err}
	}
	return BackupResult{Contents: contents}, nil
}
