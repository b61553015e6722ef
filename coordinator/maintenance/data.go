package maintenance

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/coordinator/eventlog"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/git/checkout"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/mirror"
)

const (
	dataCheckName = "stored data"
	restoreFix    = "restore a backup into an empty state directory or fleet, with a Muster as new as the one that wrote it"
	salvageFix    = RepairFix + " in the repository to continue with the intact data, or restore a backup into an empty state directory or fleet"
)

// DataCheck verifies the stored files, every mission's log, and the objects that the logs name.
type DataCheck struct {
	Bus *bus.Bus
	// StateDirectory is where a repair quarantines the records that it removes.
	StateDirectory string
	// Checkout supplies lost base commits. It is nil outside a repository.
	Checkout *checkout.Checkout
	Repair   bool
}

// Run returns a finding for each damaged item, or one LevelOK finding.
func (d DataCheck) Run(ctx context.Context) []Finding {
	if err := d.Bus.CheckRestoreComplete(ctx); err != nil {
		return []Finding{{dataCheckName, LevelFault, err.Error(), "run muster restore again"}}
	}
	if err := d.Bus.VerifyFiles(ctx); err != nil {
		return []Finding{{dataCheckName, LevelFault, err.Error(), "stop the muster processes that use this state directory, and run muster doctor again"}}
	}
	findings := d.checkReports()
	missionFindings, err := d.checkMissions(ctx)
	if err != nil {
		return append(findings, Finding{dataCheckName, LevelFault, err.Error(), "run muster doctor again, once NATS answers and no gc is running"})
	}
	return append(findings, missionFindings...)
}

func (d DataCheck) checkReports() []Finding {
	var findings []Finding
	for _, report := range d.Bus.ListDamageReports() {
		finding := Finding{dataCheckName, LevelFault, report.String(), salvageFix}
		switch {
		case report.Acknowledged:
			finding.Level = LevelNote
			finding.Fix = "remove that directory when you no longer need it"
		case d.Repair:
			finding = finding.withRepair("its intact records are in use", report.Acknowledge())
		}
		findings = append(findings, finding)
	}
	return findings
}

// withRepair adds the outcome of a repair to a fault.
func (f Finding) withRepair(outcome string, err error) Finding {
	if err != nil {
		f.Fix = "the repair failed: " + err.Error()
		return f
	}
	return Finding{Check: f.Check, Level: LevelRepaired, Detail: f.Detail + "; " + outcome}
}

// missionData is the result of reading one mission.
type missionData struct {
	// summary is the last known one, which may be ahead of the log.
	summary   mission.Summary
	blobs     requiredBlobs
	truncated bool
	logErr    error
}

func (d DataCheck) checkMissions(ctx context.Context) ([]Finding, error) {
	missions, err := d.readMissions(ctx)
	if err != nil {
		return nil, err
	}
	objects, err := d.Bus.ListObjects(ctx) // after the logs, since an object is stored before its record
	if err != nil {
		return nil, err
	}
	var findings []Finding
	var complete []bus.Object
	stored := map[string]bool{}
	for _, o := range objects {
		if o.Incomplete {
			findings = append(findings, Finding{Check: dataCheckName, Level: LevelNote, Detail: "the object " + o.Name + " is damaged, and cannot be read"})
			continue
		}
		complete = append(complete, o)
		stored[o.Name] = true
	}
	packs := indexPacks(complete)
	for _, id := range slices.Sorted(maps.Keys(missions)) {
		data := missions[id]
		if !packs.markMissionPacks(map[string]bool{}, data.summary) {
			findings = append(findings, d.reportLostBase(ctx, data.summary))
		}
		if detail := data.describeDamage(stored); detail != "" {
			findings = append(findings, d.reportLostEvents(ctx, data, detail, stored))
		}
	}
	if findings == nil {
		detail := fmt.Sprintf("every mission can be read; missions: %d, objects: %d", len(missions), len(objects))
		findings = []Finding{{Check: dataCheckName, Level: LevelOK, Detail: detail}}
	}
	return findings, nil
}

func (d DataCheck) readMissions(ctx context.Context) (map[string]missionData, error) {
	c := client.New(d.Bus)
	summaries, err := c.ListMissions(ctx)
	if err != nil {
		return nil, err
	}
	missions := map[string]missionData{}
	err = eventlog.ReplayAll(ctx, d.Bus, summaries, collectChanges, func(r *changeReplay) error {
		if r.Err == nil {
			r.Err = mirror.CheckLFSObjects(ctx, d.Bus, r.Summary.ID, r.Collected.changes)
		}
		missions[r.Summary.ID] = missionData{summary: r.Summary, blobs: r.Collected, logErr: r.Err}
		return nil
	})
	if err != nil {
		return nil, err
	}
	truncated, err := c.ListTruncated(ctx)
	for _, known := range truncated {
		missions[known.ID] = missionData{summary: known, truncated: true}
	}
	return missions, err
}

// describeDamage returns "" if the mission's log and changes are intact. stored has the names of the readable objects.
func (data missionData) describeDamage(stored map[string]bool) string {
	s := data.summary
	known := fmt.Sprintf(" (last known: %s, %d of %d tasks landed on %s, %d tokens used)", s.State, s.Landed, s.Tasks, s.Branch, s.Used.Tokens)
	switch {
	case data.truncated:
		return "the log of mission " + s.ID + " is damaged: its last records are lost" + known
	case data.blobs.hasLostBlob(stored):
		return "mission " + s.ID + " is damaged: one of its changes is missing" + known
	case data.logErr != nil:
		return fmt.Sprintf("mission %s cannot be read: %v%s", s.ID, data.logErr, known)
	}
	return ""
}

func (d DataCheck) reportLostEvents(ctx context.Context, data missionData, detail string, stored map[string]bool) Finding {
	finding := Finding{dataCheckName, LevelFault, detail, salvageFix}
	if !d.Repair {
		return finding
	}
	return finding.withRepair(d.truncateMission(ctx, data, stored))
}

func (d DataCheck) reportLostBase(ctx context.Context, s mission.Summary) Finding {
	finding := Finding{dataCheckName, LevelFault, "the base commit, its history, a submodule or an LFS object of mission " + s.ID + " is damaged or missing", salvageFix}
	if !d.Repair || d.Checkout == nil || s.GetBaseCommit(d.Checkout.ID) == "" {
		return finding
	}
	base := mirror.MissionBase{Mission: s.ID, Commit: s.GetBaseCommit(d.Checkout.ID)}
	return finding.withRepair("it was uploaded again from this repository", mirror.Upload(ctx, d.Bus, d.Checkout, base, nil))
}

// changeReplay is a mission with the blobs from which its commits are rebuilt.
type changeReplay = eventlog.Replayed[requiredBlobs]

func collectChanges(r *changeReplay, events []mission.Event) { r.Collected.collect(events) }

// requiredBlobs are the blobs from which a mission's commits are rebuilt.
type requiredBlobs struct {
	changes []job.Blob
	// packs hold the commits that were recovered from the user's refs.
	packs []job.Blob
}

func (r *requiredBlobs) collect(events []mission.Event) {
	for i := range events {
		e := &events[i]
		if p, ok := e.Payload.(*mission.JobEnded); ok && p.Change != nil {
			r.changes = append(r.changes, p.Edits)
		}
		if p, ok := e.Payload.(*mission.BranchRecovered); ok {
			r.packs = append(r.packs, p.Pack)
		}
	}
}

// hasLostBlob reports whether a blob's object is not among the stored ones.
func (r *requiredBlobs) hasLostBlob(stored map[string]bool) bool {
	isLost := func(blob job.Blob) bool { return blob.Object != "" && !stored[blob.Object] }
	return slices.ContainsFunc(r.changes, isLost) || slices.ContainsFunc(r.packs, isLost)
}
