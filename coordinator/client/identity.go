package client

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"slices"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/stats"
	"github.com/muster/muster/shared/git/checkout"
)

// A repository's id is derived from its origin URL or its path, so it changes when those do. Stored missions keep the id
// that they were submitted under. When a checkout first appears under an id, IdentifyRepository looks for the ids that it had before,
// and links them to the new one. The links are stored on the bus, so nothing is written to the checkout.

// RepositoryIDs lists a repository's current id, and then its former ones.
type RepositoryIDs []string

// HasMission reports whether a mission works in the repository.
func (ids RepositoryIDs) HasMission(s mission.Summary) bool {
	return slices.ContainsFunc(ids, func(id string) bool { return s.GetBaseCommit(id) != "" })
}

const (
	// repositoryPrefix and a repository's id are the name of the document that holds its repositoryRecord.
	repositoryPrefix     = "repository."
	maxRecordedCheckouts = 100
)

// repositoryRecord holds the former ids and the checkouts of one repository id. Its JSON form is the stored format.
type repositoryRecord struct {
	FormerIDs []string `json:"former_ids,omitempty"`
	// Checkouts are those that were last seen under this id, the oldest first.
	Checkouts []checkoutRecord `json:"checkouts,omitempty"`
}

type checkoutRecord struct {
	GitDir string `json:"git_dir"`
	Author string `json:"author,omitempty"`
	// Commit was HEAD when the checkout was first seen.
	Commit string `json:"commit,omitempty"`
}

// decodeRepositoryRecord treats an absent or unreadable document as empty, so that IdentifyRepository rebuilds it.
func decodeRepositoryRecord(data []byte) repositoryRecord {
	var record repositoryRecord
	if json.Unmarshal(data, &record) != nil {
		return repositoryRecord{}
	}
	return record
}

// matchesCheckout reports whether r may be the checkout current: it has the same path, or it has the same author
// and its path no longer exists.
func (r checkoutRecord) matchesCheckout(current checkoutRecord) bool {
	if r.GitDir == current.GitDir {
		return true
	}
	_, err := os.Stat(r.GitDir)
	return r.Author == current.Author && errors.Is(err, fs.ErrNotExist)
}

// IdentifyRepository returns the ids of a checkout's repository. If its id has changed, the lessons and the outcome history
// of the former ids are copied to the current one.
func (c *Client) IdentifyRepository(ctx context.Context, userCheckout *checkout.Checkout) (RepositoryIDs, error) {
	document, err := c.bus.GetDocument(ctx, repositoryPrefix+userCheckout.ID, 0)
	if err != nil {
		return nil, err
	}
	record := decodeRepositoryRecord(document.Data)
	if slices.ContainsFunc(record.Checkouts, func(r checkoutRecord) bool { return r.GitDir == userCheckout.GetGitDir() }) {
		return joinIDs(userCheckout.ID, record.FormerIDs), nil
	}
	search, err := c.newIdentitySearch(ctx, userCheckout)
	if err != nil {
		return nil, err
	}
	predecessors, err := search.findPredecessors(ctx)
	if err != nil {
		return nil, err
	}
	formerIDs := slices.Concat(record.FormerIDs, predecessors)
	for _, id := range predecessors {
		formerIDs = append(formerIDs, search.records[id].FormerIDs...)
	}
	ids := joinIDs(userCheckout.ID, formerIDs)
	// A command that only reads must work on a full disk. The next command repeats the search.
	if err := c.linkRepositories(ctx, search, predecessors, ids); err != nil {
		slog.Warn("the checkout's repository id could not be stored", "git_dir", userCheckout.GetGitDir(), "error", err)
	}
	return ids, nil
}

// ListRepositoryMissions returns the missions of a checkout's repository, the newest first.
func (c *Client) ListRepositoryMissions(ctx context.Context, userCheckout *checkout.Checkout) ([]mission.Summary, error) {
	ids, err := c.IdentifyRepository(ctx, userCheckout)
	if err != nil {
		return nil, err
	}
	summaries, err := c.ListMissions(ctx)
	return slices.DeleteFunc(summaries, func(s mission.Summary) bool { return !ids.HasMission(s) }), err
}

func joinIDs(currentID string, formerIDs []string) RepositoryIDs {
	distinct := slices.Compact(slices.Sorted(slices.Values(formerIDs)))
	return slices.Insert(slices.DeleteFunc(distinct, func(id string) bool { return id == currentID }), 0, currentID)
}

// linkRepositories records the checkout under its current id, and no longer under its predecessors. Every step is idempotent.
func (c *Client) linkRepositories(ctx context.Context, search *identitySearch, predecessors []string, ids RepositoryIDs) error {
	currentID := search.checkout.ID
	for _, id := range predecessors {
		if search.wasCopied(id, predecessors) {
			continue
		}
		if err := c.copyLessonsAndHistory(ctx, id, currentID); err != nil {
			return err
		}
	}
	err := c.updateRepositoryRecord(ctx, currentID, func(record *repositoryRecord) {
		record.FormerIDs = joinIDs(currentID, slices.Concat(record.FormerIDs, ids))[1:]
		if !slices.Contains(record.Checkouts, search.current) {
			record.Checkouts = append(record.Checkouts, search.current)
		}
		record.Checkouts = record.Checkouts[max(0, len(record.Checkouts)-maxRecordedCheckouts):]
	})
	if err != nil {
		return err
	}
	for _, id := range predecessors {
		err = errors.Join(err, c.updateRepositoryRecord(ctx, id, func(record *repositoryRecord) {
			record.Checkouts = slices.DeleteFunc(record.Checkouts, func(r checkoutRecord) bool { return r.matchesCheckout(search.current) })
		}))
	}
	return err
}

func (c *Client) copyLessonsAndHistory(ctx context.Context, fromID, toID string) error {
	index, err := c.OpenLessons(fromID).LoadIndex(ctx)
	if err != nil {
		return err
	}
	if _, err := c.OpenLessons(toID).Import(ctx, index.All); err != nil {
		return err
	}
	return stats.CopyHistory(ctx, c.bus, fromID, toID)
}

func (c *Client) updateRepositoryRecord(ctx context.Context, id string, modify func(*repositoryRecord)) error {
	return c.bus.UpdateDocument(ctx, repositoryPrefix+id, func(old []byte) ([]byte, error) {
		record := decodeRepositoryRecord(old)
		modify(&record)
		return json.Marshal(record)
	})
}
