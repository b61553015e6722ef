package mirror

import (
	"context"

	"github.com/muster/muster/shared/git/store"
	"github.com/muster/muster/shared/job"
)

// FetchCommitLog fetches the history of the assignment's mission, but no LFS object, and returns the log of its start
// commit. Fetch must have fetched that commit.
func (s *Set) FetchCommitLog(ctx context.Context, assignment *job.Assignment) (store.CommitLog, error) {
	m, err := s.openMirror(assignment.Repo, assignment.Base)
	if err != nil {
		return store.CommitLog{}, err
	}
	exchange, err := s.getExchange(ctx, m, assignment.Repo, assignment.MissionID, assignment.Base)
	if err != nil {
		return store.CommitLog{}, err
	}
	if err := s.fetchHistory(ctx, exchange, assignment.Repo, assignment.MissionID, assignment.Base); err != nil {
		return store.CommitLog{}, err
	}
	return m.OpenCommitLog(exchange.GetHistory(assignment.Base), assignment.Base, assignment.StartCommit), nil
}
