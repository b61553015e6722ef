package mission

import (
	"cmp"
	"slices"

	"github.com/muster/muster/coordinator/mission/budget"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/pathset"
)

func (d *randomDriver) checkInvariants() {
	m := d.machine
	if m.Failure == errDeadlock {
		d.rt.Fatalf("%v", m.Failure)
	}
	for _, r := range m.Repos {
		d.checkLocks(r)
		d.checkBranch(r)
		queued := m.getTasks(r.Queue.TaskIDs())
		for i, t := range queued {
			for _, dep := range t.Deps {
				if dep.State != TaskLanded && dep.State != TaskUnchanged && !slices.Contains(queued[:i], dep) {
					d.rt.Fatalf("%s is queued ahead of its dependency %s, which is %s", t.ID(), dep.ID(), dep.State)
				}
			}
		}
	}
	d.checkUserControls()
	d.checkIncompleteWork()
	d.checkAccounts()
	d.checkPlanning()
	d.checkWaitReasons()
	d.checkReviews()
}

func (d *randomDriver) checkUserControls() {
	m := d.machine
	for _, t := range m.Tasks {
		if m.FindUnapprovedPlanner(t) != nil && t.AttemptCount > 0 {
			d.rt.Fatalf("%s started before its plan was approved", t.ID())
		}
	}
	if m.State == StateSucceeded && m.Settings.Until != "" && !m.Until.HasPassed() && m.Rollback == nil {
		d.rt.Fatalf("the mission is %s with until at %+v", m.State, m.Until)
	}
	if m.Interrupted && slices.ContainsFunc(m.listJobs(), func(j *Job) bool { return j.ID > d.lastJobIDBeforeInterrupt }) {
		d.rt.Fatalf("a job started while the mission was interrupted")
	}
	if !m.Interrupted {
		d.lastJobIDBeforeInterrupt = m.LastJobID
	}
	if m.State == StateWaiting && len(m.ListPendingActions()) == 0 {
		d.rt.Fatalf("the mission is waiting, but has no pending action")
	}
}

func (d *randomDriver) checkAccounts() {
	m := d.machine
	accounts := []budget.Account{m.Budget.Account}
	for _, t := range m.Tasks {
		accounts = append(accounts, m.Budget.GetAccount(t.ID()))
		if m.State.IsTerminal() && !t.State.IsTerminal() {
			d.rt.Fatalf("the mission is %s while %s is %s", m.State, t.ID(), t.State)
		}
		if m.Budget.GetDepth(t.ID()) > maxSplitDepth {
			d.rt.Fatalf("%s is %d levels deep", t.ID(), m.Budget.GetDepth(t.ID()))
		}
	}
	for _, a := range accounts {
		if a.Reserved.Tokens < 0 || a.Reserved.Money < 0 || exceedsCap(a.Used.Add(a.Reserved), a.Cap) {
			d.rt.Fatalf("an account exceeds its cap: %+v", a)
		}
	}
	if exceedsCap(d.billed, m.Budget.Cap) {
		d.rt.Fatalf("the provider billed %+v under a cap of %+v", d.billed, m.Budget.Cap)
	}
}

func exceedsCap(cost, limit job.Cost) bool {
	return limit.Tokens > 0 && cost.Tokens > limit.Tokens || limit.Money > 0 && cost.Money > limit.Money
}

func (d *randomDriver) checkLocks(r *Repo) {
	var lockHolders pathset.Index[string]
	for _, j := range d.machine.listJobs() {
		if j.Kind != job.KindAttempt || j.Repo != r {
			continue
		}
		locks := d.machine.Settings.ListLocks(&j.Task.Spec)
		for _, pattern := range locks {
			if other, found := lockHolders.Find(pattern); found {
				d.rt.Fatalf("%s and %s run together on %s", other, j.Task.ID(), pattern)
			}
		}
		lockHolders.Add(j.Task.ID(), locks)
	}
}

func (d *randomDriver) checkBranch(r *Repo) {
	m := d.machine
	history := d.listTasksInCommit(r.Head)
	old := d.listTasksInCommit(cmp.Or(d.heads[r.Name], baseCommit))
	if len(history) < len(old) || !slices.Equal(history[:len(old)], old) {
		d.rt.Fatalf("history was rewritten from %v to %v", old, history)
	}
	if d.commits[cmp.Or(d.heads[r.Name], baseCommit)].testPasses && !d.commits[r.Head].testPasses {
		d.rt.Fatalf("a regression landed: the test passed with %v and fails with %v", old, history)
	}
	d.heads[r.Name] = r.Head
	if m.Settings.Gate == "gate" && r.Head != baseCommit && !d.passedTrees[d.commits[r.Head].tree] {
		d.rt.Fatalf("the branch moved to %s, whose tree no gate passed", r.Head)
	}
	commitCounts := map[string]int{}
	for _, id := range history {
		commitCounts[id]++
	}
	for _, t := range m.Tasks {
		if t.Repo != r {
			continue
		}
		revertCount := d.countReverts(t)
		if expected := revertCount + boolToInt(t.State == TaskLanded || t.result.isUnpublished); commitCounts[t.ID()] != expected {
			d.rt.Fatalf("%s is %s and was reverted %d times, but is %d times in %v", t.ID(), t.State, revertCount, commitCounts[t.ID()], history)
		}
		if m.Settings.Atomic && r.publishedHead == baseCommit && m.State == StateSucceeded && t.State == TaskLanded {
			d.rt.Fatalf("an atomic mission succeeded without publishing")
		}
	}
}

func (d *randomDriver) countReverts(t *Task) int {
	n := 0
	for _, landed := range t.Repo.Landed {
		n += boolToInt(landed == t)
	}
	if t.State == TaskLanded || t.result.isUnpublished {
		n--
	}
	if n > 0 && d.machine.Rollback == nil {
		d.rt.Fatalf("%s landed twice", t.ID())
	}
	return n
}

// checkWaitReasons checks that exactly the tasks that are neither running nor ended have a reason to wait.
func (d *randomDriver) checkWaitReasons() {
	for _, t := range d.machine.Tasks {
		isWaiting := t.State != TaskRunning && !t.State.IsTerminal()
		if reason := d.machine.GetWaitReason(t); isWaiting != (reason != WaitNone) {
			d.rt.Fatalf("task %s is %s, and has the wait reason %q", t.ID(), t.State, reason)
		}
	}
}
