package maintenance

import (
	"slices"
	"testing"
	"time"
)

// collectGarbage runs collection, and returns the ids of the missions that are left.
func (f *fixture) collectGarbage(collection *GarbageCollection) []string {
	f.t.Helper()
	requireNoError(f.t, collection.Run(f.ctx, f.bus))
	summaries, err := f.client.ListMissions(f.ctx)
	requireNoError(f.t, err)
	var ids []string
	for _, summary := range summaries {
		ids = append(ids, summary.ID)
	}
	return ids
}

func TestGarbageCollectionRemovesOnlyEndedMissionsBeforeTheCutoff(t *testing.T) {
	f := newFixture(t)
	startTime := time.Now()
	endedID := f.submitMission("ended")
	runningID := f.submitMission("running")
	f.cancelMission(endedID)

	if ids := f.collectGarbage(&GarbageCollection{Before: startTime}); len(ids) != 2 {
		t.Fatalf("the missions %v are left after an early cutoff, expected both", ids)
	}
	dryRun := &GarbageCollection{Before: time.Now(), DryRun: true}
	ids := f.collectGarbage(dryRun)
	if len(ids) != 2 || !slices.ContainsFunc(dryRun.Removed, func(removal Removal) bool { return removal.Name == endedID }) {
		t.Fatalf("a dry run left %v and reported %+v", ids, dryRun.Removed)
	}
	if ids := f.collectGarbage(&GarbageCollection{Before: time.Now()}); !slices.Equal(ids, []string{runningID}) {
		t.Fatalf("the missions %v are left, expected only %s", ids, runningID)
	}
	// The base commit is shared with the running mission.
	f.expectFinding(false, LevelOK, "missions: 1")

	f.cancelMission(runningID)
	f.collectGarbage(&GarbageCollection{Before: time.Now()})
	f.expectFinding(false, LevelOK, "missions: 0, objects: 0")
}
