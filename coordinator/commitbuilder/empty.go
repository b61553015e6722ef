package commitbuilder

import (
	"context"
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/git/store"
	"github.com/muster/muster/shared/spec"
)

// BuildEmptyChange returns a change whose commit has the tree of start. That commit is reviewed, and never lands.
func (b *Builder) BuildEmptyChange(ctx context.Context, task *spec.Task, start string, timestamp time.Time) (*mission.Change, error) {
	if err := b.EnsureCommit(ctx, start); err != nil {
		return nil, err
	}
	startCommit, err := b.store.ReadCommit(start)
	if err != nil {
		return nil, err
	}
	change := &mission.Change{Start: start, Time: timestamp.UTC().Truncate(time.Second), IsEmpty: true}
	if !b.config.Settings.HasReviews() {
		change.ApprovalReasons = []string{mission.EmptyChangeReason}
	}
	change.Commit, err = b.writeTaskCommit(store.Commit{Tree: startCommit.Tree, Parent: start}, change.Time, newTaskLabel(task))
	if err != nil {
		return nil, err
	}
	return change, nil
}
