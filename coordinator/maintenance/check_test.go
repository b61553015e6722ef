package maintenance

import (
	"context"
	"os"
	"path/filepath"
	"testing"
)

func TestCheckFileModesReportsAndRepairsAReadableFile(t *testing.T) {
	stateDirectory := t.TempDir()
	path := filepath.Join(stateDirectory, "hub.json")
	requireNoError(t, os.WriteFile(path, nil, 0o600))
	requireNoError(t, os.Chmod(path, 0o644))
	requireNoError(t, os.Chmod(stateDirectory, 0o700))
	for _, step := range []struct {
		repair   bool
		expected Level
	}{{false, LevelFault}, {true, LevelRepaired}, {false, LevelOK}} {
		if findings := CheckFileModes(stateDirectory, "", step.repair); len(findings) != 1 || findings[0].Level != step.expected {
			t.Fatalf("CheckFileModes(repair=%v) returned %+v, expected level %s", step.repair, findings, step.expected)
		}
	}
}

func TestGetFleetCountsOnlyActiveMissions(t *testing.T) {
	f := newFixture(t)
	f.submitMission("running")
	f.cancelMission(f.submitMission("ended"))
	fleet, err := GetFleet(f.ctx, f.bus, func(context.Context) (int, error) { return 7, nil })
	requireNoError(t, err)
	if fleet.Missions != 1 || fleet.Ready != 2 || fleet.Demand != 3 || *fleet.Leases != 7 {
		t.Errorf("GetFleet returned %+v, expected 1 mission, 2 ready tasks, a demand of 3 and 7 leases", fleet)
	}
}
