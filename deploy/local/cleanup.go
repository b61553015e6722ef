package local

import (
	"errors"
	"time"

	"github.com/muster/muster/coordinator/maintenance"
	"github.com/muster/muster/worker/workspace"
)

// rebuildableKinds are the parts of the state directory that jobs recreate on demand.
var rebuildableKinds = []struct{ label, kind string }{
	{"workspace", workspace.Workspaces},
	{"cache", workspace.Caches},
	{"snapshot", workspace.Snapshots},
	{"mirror", workspace.Mirrors},
}

// RemoveIdleDirectories implements session.Launcher.
func (*Launcher) RemoveIdleDirectories(stateDirectory string, cutoff time.Time, dryRun bool) (removed []maintenance.Removal, err error) {
	for _, entry := range rebuildableKinds {
		for _, directory := range workspace.ListDirectories(stateDirectory, entry.kind) {
			// The workspace of a killed worker may contain copied secrets, so it is removed regardless of its age.
			if directory.LastUsed.After(cutoff) && (entry.kind != workspace.Workspaces || directory.CheckIntegrity() == nil) {
				continue
			}
			size := directory.MeasureSize()
			discard := directory.Discard
			if dryRun {
				discard = func() error { return nil }
			}
			idle, discardErr := directory.RunIfIdle(discard)
			err = errors.Join(err, discardErr)
			if idle && discardErr == nil {
				removed = append(removed, maintenance.Removal{Kind: entry.label, Name: directory.Path, Bytes: size})
			}
		}
	}
	if !dryRun {
		err = errors.Join(err, workspace.EmptyTrash(stateDirectory))
	}
	return removed, err
}
