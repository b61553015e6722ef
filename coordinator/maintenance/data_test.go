package maintenance

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/job"
)

// expectFinding runs a DataCheck, which must return a finding with level and detail, and no other fault.
func (f *fixture) expectFinding(repair bool, level Level, detail string) {
	f.t.Helper()
	findings := DataCheck{Bus: f.bus, StateDirectory: f.stateDirectory, Checkout: f.checkout, Repair: repair}.Run(f.ctx)
	isExpected := func(finding Finding) bool { return finding.Level == level && strings.Contains(finding.Detail, detail) }
	isOtherFault := func(finding Finding) bool { return finding.Level == LevelFault && !isExpected(finding) }
	if !slices.ContainsFunc(findings, isExpected) || slices.ContainsFunc(findings, isOtherFault) {
		f.t.Fatalf("the findings are %+v, expected level %s with %q", findings, level, detail)
	}
}

func TestLostBaseIsUploadedAgain(t *testing.T) {
	f := newFixture(t)
	base := f.loadMission(f.submitMission("branch")).Base
	f.expectFinding(false, LevelOK, "missions: 1")
	objects, err := f.bus.ListObjects(f.ctx)
	requireNoError(t, err)
	index := slices.IndexFunc(objects, func(object bus.Object) bool { return object.Pack != nil && object.Pack.Commit == base })
	requireNoError(t, f.bus.DeleteObject(f.ctx, objects[index]))

	f.expectFinding(false, LevelFault, "the base commit")
	f.expectFinding(true, LevelRepaired, "uploaded again")
	f.expectFinding(false, LevelOK, "missions: 1")
}

func TestLogWithAGapIsTruncatedAndQuarantined(t *testing.T) {
	f := newFixture(t)
	id := f.submitMission("damaged")
	intactID := f.submitMission("intact")
	requireNoError(t, f.client.Pause(f.ctx, client.PauseRequest{MissionID: id}))
	pausePosition, _, err := f.bus.GetLogEnd(f.ctx, id)
	requireNoError(t, err)
	f.cancelMission(id)
	f.coordinator.Stop()
	requireNoError(t, f.bus.DeleteRecords(f.ctx, []bus.Position{pausePosition}))

	f.expectFinding(false, LevelFault, "mission "+id+" cannot be read")
	f.expectFinding(true, LevelRepaired, "it is stopped at event")
	if m := f.loadMission(id); !m.HasFatalFailure() {
		t.Errorf("the repaired mission is %s, expected a fatal failure", m.State)
	}
	if m := f.loadMission(intactID); m.State != mission.StateRunning {
		t.Errorf("the intact mission is %s, expected running", m.State)
	}
	records, err := os.ReadFile(filepath.Join(f.bus.ListDamageReports()[0].Directory, id+".jsonl"))
	requireNoError(t, err)
	if !strings.Contains(string(records), "mission.cancelled") {
		t.Errorf("the quarantined records lack the one after the gap: %s", records)
	}
}

func TestLostRecoveryPackCountsAsALostBlob(t *testing.T) {
	var blobs requiredBlobs
	blobs.collect([]mission.Event{{Payload: &mission.BranchRecovered{Pack: job.Blob{Object: "m/pack"}}}})
	if !blobs.hasLostBlob(nil) || blobs.hasLostBlob(map[string]bool{"m/pack": true}) {
		t.Error("hasLostBlob must be true exactly when the pack is not stored")
	}
}

func TestInterruptMissionAppendsOnce(t *testing.T) {
	f := newFixture(t)
	id := f.submitMission("branch")
	f.coordinator.Stop()
	requireNoError(t, InterruptMission(f.ctx, f.bus, f.loadMission(id)))
	first := f.loadMission(id)
	requireNoError(t, InterruptMission(f.ctx, f.bus, f.loadMission(id)))
	if second := f.loadMission(id); !first.Interrupted || second.Seq != first.Seq {
		t.Errorf("Interrupted is %v, and the second call changed Seq from %d to %d", first.Interrupted, first.Seq, second.Seq)
	}
}
