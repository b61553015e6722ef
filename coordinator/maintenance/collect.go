package maintenance

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/coordinator/dailybudget"
	"github.com/muster/muster/coordinator/eventlog"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/git/checkout"
	"github.com/muster/muster/shared/job"
)

// Removal is an item that was removed, or that a dry run would remove.
type Removal struct {
	Kind  string `json:"kind"`
	Name  string `json:"name"`
	Bytes int64  `json:"bytes"`
}

// RetainedMission is an ended mission that is old enough for removal, with the reason why it is retained.
type RetainedMission struct {
	Mission string `json:"mission_id"`
	Reason  string `json:"reason"`
}

// GarbageCollection removes the logs, objects and refs of ended missions.
type GarbageCollection struct {
	DryRun   bool              `json:"dry_run"`
	Removed  []Removal         `json:"removed"`
	Retained []RetainedMission `json:"kept"`
	// RetainedRefs are the staging refs of removed missions whose work is on no branch.
	RetainedRefs []string `json:"kept_refs,omitempty"`

	// Before is the cutoff: missions that were updated later are retained.
	Before time.Time `json:"-"`
	// Checkout must contain a mission's landed commits for the mission to be removed. It is nil outside a repository.
	Checkout *checkout.Checkout `json:"-"`

	bus    *bus.Bus
	client *client.Client
	// removedMissions holds the missions whose logs this collection removed.
	removedMissions map[string]mission.Summary
	// fetched caches the commits under refs/muster/, by checkout root.
	fetched map[string]map[string]bool
}

// objectGracePeriod is how long an unreferenced object is retained, since it is stored before the record that names it.
const objectGracePeriod = time.Hour

// Run removes logs before objects, so an interrupted run leaves only unreferenced objects for the next one.
func (c *GarbageCollection) Run(ctx context.Context, b *bus.Bus) error {
	c.bus = b
	c.client = client.New(b)
	c.removedMissions = map[string]mission.Summary{}
	c.fetched = map[string]map[string]bool{}
	if err := c.collectCopies(ctx); err != nil {
		return err
	}
	if !c.DryRun {
		// This stores the statistics of the missions before their logs are removed.
		if _, err := c.client.GetStats(ctx); err != nil {
			return err
		}
	}
	objects, err := b.ListObjects(ctx)
	if err != nil {
		return err
	}
	byMission := map[string][]bus.Object{}
	for _, o := range objects {
		byMission[o.Mission] = append(byMission[o.Mission], o)
	}
	summaries, err := c.client.ListMissions(ctx)
	if err != nil {
		return err
	}
	old := slices.DeleteFunc(summaries, func(s mission.Summary) bool {
		return !s.State.IsTerminal() || !s.IsQuiescent || !s.Created.Before(c.Before)
	})
	if err := eventlog.ReplayAll(ctx, c.bus, old, collectSavedJobs, func(r *progressReplay) error {
		return c.collectMission(ctx, r, byMission[r.Summary.ID])
	}); err != nil {
		return err
	}
	if err := c.collectSnapshots(ctx); err != nil {
		return err
	}
	return c.collectUnused(ctx, objects)
}

// collectSnapshots removes the snapshots of missions that have no log. They are a cache, so they are not reported.
func (c *GarbageCollection) collectSnapshots(ctx context.Context) error {
	if c.DryRun {
		return nil
	}
	snapshots, err := c.bus.ListSnapshots(ctx)
	if err != nil {
		return err
	}
	for _, snapshot := range snapshots {
		_, _, err := c.bus.GetLogEnd(ctx, snapshot.Mission)
		if errors.Is(err, bus.ErrNotFound) {
			err = c.bus.DeleteObject(ctx, snapshot)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// collectCopies removes the copied files that a crash has left, regardless of the cutoff.
func (c *GarbageCollection) collectCopies(ctx context.Context) error {
	objects, err := c.bus.ListCopies(ctx)
	if err != nil {
		return err
	}
	for _, o := range objects {
		// Copies are stored just before their mission starts or reopens.
		orphaned := time.Since(o.StoredAt) > objectGracePeriod
		if m, err := c.client.LoadMission(ctx, o.Mission); err == nil {
			orphaned = m.State.IsTerminal() && (orphaned || m.UpdatedAt.After(o.StoredAt))
		} else if !errors.Is(err, bus.ErrNotFound) {
			continue
		}
		if orphaned {
			if err := c.removeObjects(ctx, "copies", o.Name, o); err != nil {
				return err
			}
		}
	}
	return nil
}

// progressReplay is a mission with the last job of each task that saved its conversation.
type progressReplay = eventlog.Replayed[map[string]job.ID]

func collectSavedJobs(r *progressReplay, events []mission.Event) {
	if r.Collected == nil {
		r.Collected = map[string]job.ID{}
	}
	for i := range events {
		if e := &events[i]; e.Type() == mission.EventJobSaved {
			r.Collected[e.TaskID] = e.JobID
		}
	}
}

func (c *GarbageCollection) collectMission(ctx context.Context, r *progressReplay, objects []bus.Object) error {
	m := &r.Mission
	if r.Err == nil {
		r.Err = c.bus.CheckTruncation(ctx, r.Summary.ID)
	}
	if r.Err != nil {
		c.Retained = append(c.Retained, RetainedMission{r.Summary.ID, r.Err.Error()})
		return ctx.Err()
	}
	if !m.State.IsTerminal() || !m.IsQuiescent() || m.UpdatedAt.After(c.Before) {
		return nil
	}
	if reason := c.findRetentionReason(ctx, m); reason != "" {
		c.Retained = append(c.Retained, RetainedMission{m.ID, reason})
		return c.collectConversations(ctx, m, r.Collected, objects)
	}
	// The refs are deleted first: while the log exists, muster fetch restores them.
	if err := c.collectRefs(ctx, m); err != nil {
		return err
	}
	if !c.DryRun {
		if err := dailybudget.NewStore(c.bus).RetainSpending(ctx, m); err != nil {
			return err
		}
		if err := c.bus.DeleteLog(ctx, m.ID, r.End); errors.Is(err, bus.ErrConflict) { // the mission was reopened concurrently
			return nil
		} else if err != nil {
			return err
		}
	}
	c.removedMissions[m.ID] = r.Summary
	return c.removeObjects(ctx, "mission", m.ID, objects...)
}

func (c *GarbageCollection) findRetentionReason(ctx context.Context, m *mission.Mission) string {
	isUnlanded := func(t *mission.Task) bool { return t.State == mission.TaskCancelled && t.AttemptCount > 0 }
	if m.HasFatalFailure() && slices.ContainsFunc(m.Tasks, isUnlanded) {
		return "it stopped with unfinished tasks, which muster resume would finish"
	}
	for i, userCheckout := range client.FindCheckouts(ctx, m, c.Checkout) {
		switch r := m.Repos[i]; {
		case r.Head == r.Base || m.CheckedMissionID != "":
		case userCheckout == nil:
			return "its work belongs to another repository: run muster gc there"
		case !c.containsWork(ctx, userCheckout, r):
			return "its work is not in this repository yet: run muster fetch " + m.ID
		}
	}
	return ""
}

// containsWork reports whether a checkout has a mission's work. An error counts as absence, which keeps the mission.
func (c *GarbageCollection) containsWork(ctx context.Context, userCheckout *checkout.Checkout, r *mission.Repo) bool {
	if c.fetched[userCheckout.Root] == nil {
		c.fetched[userCheckout.Root] = map[string]bool{}
		refs, _ := userCheckout.ReadRefs(ctx, "refs/muster/")
		for _, commit := range refs {
			c.fetched[userCheckout.Root][commit] = true
		}
	}
	if c.fetched[userCheckout.Root][r.Head] {
		return true
	}
	return isOnBranch(ctx, userCheckout, r.Branch, r.Head)
}

// collectConversations removes a mission's saved conversations, except those that a retry would continue.
func (c *GarbageCollection) collectConversations(ctx context.Context, m *mission.Mission, saved map[string]job.ID, objects []bus.Object) error {
	var resumable []job.ID
	for id, token := range saved {
		if state := m.Task(id).State; state != mission.TaskLanded && state != mission.TaskUnchanged {
			resumable = append(resumable, token)
		}
	}
	obsolete := slices.DeleteFunc(objects, func(o bus.Object) bool { return !o.IsProgress() || slices.ContainsFunc(resumable, o.IsProgressOf) })
	if len(obsolete) == 0 {
		return nil
	}
	return c.removeObjects(ctx, "conversations", m.ID, obsolete...)
}

// collectUnused removes the packs that no mission builds on, and the objects of missions that have no log.
func (c *GarbageCollection) collectUnused(ctx context.Context, objects []bus.Object) error {
	summaries, err := c.client.ListMissions(ctx) // again, since a new mission may build on an old pack
	if err != nil {
		return err
	}
	truncated, err := c.client.ListTruncated(ctx) // a mission that has lost its log keeps its objects
	if err != nil {
		return err
	}
	summaries = append(summaries, truncated...)
	packs := indexPacks(objects)
	known := map[string]bool{}
	needed := map[string]bool{}
	released := map[string]bool{}
	for _, s := range c.removedMissions {
		known[s.ID] = true
		packs.markMissionPacks(released, s)
	}
	for _, s := range summaries {
		if !known[s.ID] {
			known[s.ID] = true
			packs.markMissionPacks(needed, s)
		}
	}
	for _, o := range packs {
		if time.Since(o.StoredAt) < objectGracePeriod && !released[o.Name] {
			packs.markPackChain(needed, o.Pack.Repo, o.Pack.Commit)
		}
	}
	// A pack is removed before the one that it builds on.
	slices.SortStableFunc(objects, func(a, b bus.Object) int { return getPackDepth(b) - getPackDepth(a) })
	for _, o := range objects {
		switch {
		case o.Pack != nil && !needed[o.Name]:
			err = errors.Join(err, c.removeObjects(ctx, getPackKind(o.Pack), o.Name, o))
		case o.Pack == nil && !known[o.Mission] && time.Since(o.StoredAt) > objectGracePeriod:
			err = errors.Join(err, c.removeObjects(ctx, "object", o.Name, o))
		}
		if err != nil {
			break
		}
	}
	return err
}

func getPackDepth(o bus.Object) int { return cmp.Or(o.Pack, &bus.Pack{}).Depth }

func (c *GarbageCollection) removeObjects(ctx context.Context, kind, name string, objects ...bus.Object) error {
	removal := Removal{Kind: kind, Name: name}
	for _, o := range objects {
		removal.Bytes += o.Size
		if !c.DryRun {
			if err := c.bus.DeleteObject(ctx, o); err != nil {
				return err
			}
		}
	}
	c.Removed = append(c.Removed, removal)
	return nil
}
