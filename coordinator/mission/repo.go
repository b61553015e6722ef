package mission

import (
	"slices"

	"github.com/muster/muster/coordinator/mission/mergequeue"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/pathset"
	"github.com/muster/muster/shared/spec"
)

// A merge queue takes minQueueCapacity changes, or more in a large fleet. That bounds the work that depends on untested changes.
const (
	minQueueCapacity    = 256
	queueCapacityPerJob = 3
)

// FlakyRun is a gate run that failed on changes, or on a base commit, that later passed unchanged.
type FlakyRun = mergequeue.FlakyRun

// Repo is one repository of a mission, with its own gate, merge queue and branch.
//
// A task builds on queued changes only in its own repository. It waits for a dependency in another
// to land, so nothing that happens in one queue can invalidate work in another.
type Repo struct {
	Target
	// Head is the last commit that passed the gate. It is the base of Queue.
	Head string
	// Landed lists the tasks up to Head, including those that were reverted later.
	Landed []*Task `binary:"-"`
	Queue  *mergequeue.Queue
	// BasePassed is true once a gate run has passed, so a failure is not due to the base commit.
	BasePassed bool
	// Tests is the gate_report of Head, except that Flaky has every test that was ever found to be flaky.
	Tests job.TestSummary
	// FlakyRuns lists the runs that were found to be flaky, with or without a gate_report.
	FlakyRuns []FlakyRun

	// publishedHead is Head as of publishedSeq, when the mission last succeeded or rolled back.
	publishedHead string
	publishedSeq  int64
	baseFailures  baseFailures
	timings       gateTimings
	// reportedFlakyRunCount counts the FlakyRuns that have had their event.
	reportedFlakyRunCount int
	// baseResults is the gate_report of the base commit.
	baseResults job.Blob
	// dependencies lists the other repositories that its tasks depend on.
	dependencies []*Repo `binary:"-"`
	// revisions is the newest among the landed tasks.
	revisions repoRevisions
}

func newRepo(target Target) *Repo {
	r := &Repo{Target: target, Head: target.Base, Queue: mergequeue.New(target.Base), publishedHead: target.Base}
	r.trustBaseWithoutGate()
	return r
}

// RepoByName returns the repository with this name, or nil. The empty name selects the first repository.
func (m *Mission) RepoByName(name string) *Repo {
	for _, r := range m.Repos {
		if r.Name == name || name == "" {
			return r
		}
	}
	return nil
}

// RepoByID returns the repository with this ID, or nil.
func (m *Mission) RepoByID(id string) *Repo {
	for _, r := range m.Repos {
		if r.Repo == id {
			return r
		}
	}
	return nil
}

// IsBacklogged reports whether a merge queue is so long that no more attempts are offered.
func (m *Mission) IsBacklogged() bool {
	capacity := max(minQueueCapacity, queueCapacityPerJob*m.PeakJobCount)
	return slices.ContainsFunc(m.Repos, func(r *Repo) bool { return r.Queue.Len()+m.taskCounts[TaskAwaitingBase] >= capacity })
}

// hasUnpublishedCommits reports whether an atomic mission has landed commits that its branch does not show.
func (m *Mission) hasUnpublishedCommits() bool {
	return slices.ContainsFunc(m.Repos, func(r *Repo) bool { return r.BranchHead() != r.Head })
}

// HasResult reports whether the result branch has moved.
func (r *Repo) HasResult() bool { return r.BranchHead() != r.Base }

// BranchHead returns the commit of the result branch. An atomic mission publishes only on success.
func (r *Repo) BranchHead() string {
	if r.Settings.Atomic {
		return r.publishedHead
	}
	return r.Head
}

// resetHead moves Head to a commit that did not come from the merge queue.
func (r *Repo) resetHead(commit string) {
	r.Head = commit
	r.Queue.Rebase(commit)
	r.trustBaseWithoutGate()
}

// trustBaseWithoutGate counts Head as having passed if the only commands are the tasks' tests, which come with their changes.
func (r *Repo) trustBaseWithoutGate() {
	if !r.hasGate() {
		r.Queue.RecordBasePass()
	}
}

// needsBaseRunForBlame reports whether the gate must run on Head before a failure can be attributed to a change.
func (r *Repo) needsBaseRunForBlame() bool { return r.hasGate() && r.Queue.NeedsBaseRun() }

// hasGate reports whether the repository has a gate command of its own.
func (r *Repo) hasGate() bool { return r.Settings.Gate != "" && r.Settings.Gate != spec.NoGate }

func (r *Repo) hasGateReport() bool { return r.hasGate() && r.Settings.GateReport != "" }

// IsAwaitingBaseline reports whether changes cannot be tested until the gate has run on the base commit.
func (r *Repo) IsAwaitingBaseline() bool { return r.hasGateReport() && !r.BasePassed }

// isBaseUnverified reports whether a gate failure may be due to the base commit.
func (r *Repo) isBaseUnverified() bool { return r.hasGate() && !r.BasePassed }

// listRegenerateCommands returns the commands that rebuild files, or nil if one of the files has none.
func (r *Repo) listRegenerateCommands(files []string) []string {
	var commands []string
	for _, file := range files {
		previousCount := len(commands)
		for _, rule := range r.Settings.Regenerate {
			if pathset.Match(rule.Files, file) {
				commands = append(commands, rule.Run)
			}
		}
		if len(commands) == previousCount {
			return nil
		}
	}
	return deduplicate(commands)
}
