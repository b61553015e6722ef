package mission

import (
	"time"

	"github.com/muster/muster/coordinator/mission/mergequeue"
	"github.com/muster/muster/shared/job"
)

// preparation is a claim whose start commit may still have to be built.
type preparation struct {
	claim job.Claim
	// changes is the candidate of repo that is being built. Keeping it saves selecting it again for each of its merges.
	repo    *Repo
	changes mergequeue.Set
}

// PrepareClaim makes NextMerge request the merges that give claim its start commit. Most candidates are built only
// then, since few of those that could be tested ever are. ClaimJob must follow, with the same time.
func (sm *StateMachine) PrepareClaim(now time.Time, claim job.Claim) {
	sm.writer.now = now
	sm.gates.capacity.recordClaim(now, claim)
	if !sm.HasHandled(claim.ID) && claim.ReviewClass == "" {
		sm.controller.preparation = &preparation{claim: claim}
	}
}

// continuePreparation returns the next merge of the candidate that is being built for a claim, or nil.
func (c *jobController) continuePreparation() *MergeRequest {
	p := c.preparation
	if p == nil || p.repo == nil || p.repo.Queue.GetState(p.changes) != mergequeue.StatePending {
		return nil
	}
	_, merge := p.repo.Queue.FindCandidate(p.changes)
	if merge == nil {
		p.repo = nil
	}
	return c.mission.requestMerge(merge)
}

// prepareStart selects what the prepared claim would start from, and returns the first merge that this lacks, or nil.
// If a gate run would repeat an earlier one, it reuses that verdict instead, after which the caller selects again.
func (c *jobController) prepareStart() *MergeRequest {
	p := c.preparation
	if p == nil {
		return nil
	}
	r, changes := c.selectClaimedChanges(p.claim)
	p.repo = r
	p.changes = changes
	if request := c.continuePreparation(); request != nil {
		return request
	}
	if p.claim.Task != "" || !c.reuseVerdict(r, changes) {
		c.preparation = nil
	}
	return nil
}

// selectClaimedChanges returns the queued changes that the job for claim would start from. The repository is nil if there is no job.
func (c *jobController) selectClaimedChanges(claim job.Claim) (*Repo, mergequeue.Set) {
	if claim.Task == "" {
		if runs := c.gates.selectRuns(1); len(runs) > 0 {
			return runs[0].repo, runs[0].changes
		}
	} else if taskID, found := c.scheduler.SelectTask(claim.Task); found {
		t := c.mission.tasksByID[taskID]
		return t.Repo, t.selectStartChanges()
	}
	return nil, nil
}

// reuseVerdict emits VerdictReused if a gate run on changes would have the tree and the inputs of an earlier one.
func (c *jobController) reuseVerdict(r *Repo, changes mergequeue.Set) bool {
	if len(changes) == 0 {
		return false
	}
	candidate, _ := r.Queue.FindCandidate(changes)
	jobID, found := r.Queue.FindReusableVerdict(c.mission.describeRun(r, candidate.Commit, c.writer.now), r.Tests.Results)
	if found {
		reused := &VerdictReused{RepoName: r.Name, Commit: candidate.Commit, GateJobID: jobID}
		c.writer.emitEvent(Event{TaskID: candidate.LastTaskID, Payload: reused})
	}
	return found
}
