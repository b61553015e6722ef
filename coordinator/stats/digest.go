package stats

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/bus"
)

// Digest is the contribution of one mission to `muster stats`. It is retained after the log is deleted.
type Digest struct {
	// Fingerprint is ComputeFingerprint of the mission's summary when the digest was built.
	Fingerprint string               `json:"stamp"`
	Repos       map[string]breakdown `json:"repos"`
}

// ComputeFingerprint returns a value that changes when a mission progresses, to detect a stale digest.
func ComputeFingerprint(s mission.Summary) string {
	return fmt.Sprint(s.State, s.IsQuiescent, s.Tasks, s.Landed, s.PendingActionCount, s.Used.Tokens)
}

// Outcome is everything that this package stores for one mission.
type Outcome struct {
	ID string
	Digest
	// historyEntries is keyed by repository id.
	historyEntries map[string]*historyEntry
}

// HasHistory reports whether the outcome has history entries. Commands shorter than durationResolution produce none.
func (o Outcome) HasHistory() bool { return len(o.historyEntries) > 0 }

// BuildOutcome summarizes m. The ledger must have recorded all of the mission's events.
func (l *Ledger) BuildOutcome(m *mission.Mission) Outcome {
	digest := Digest{Fingerprint: ComputeFingerprint(m.Summary()), Repos: map[string]breakdown{}}
	o := Outcome{ID: m.ID, Digest: digest, historyEntries: map[string]*historyEntry{}}
	for _, r := range m.Repos {
		o.Repos[r.Repo] = newBreakdown()
	}
	// In the order of m.Tasks, memory is read sequentially.
	for _, t := range m.Tasks {
		r := l.tasks[t.ID()]
		if r == nil {
			continue
		}
		repoTotals := o.Repos[r.repo]
		totals := r.computeTotals(t)
		repoTotals.Planners.add(getPlannerLabel(t), totals)
		repoTotals.Agents.add(getAgentLabel(m, t), totals)
		repoTotals.Models.merge(r.computeTotalsByModel(t))
		repoTotals.Kinds.add(r.kind, totals)
		if o.historyEntries[r.repo] == nil && (r.kind != commandKind || totals.Time >= durationResolution) {
			o.historyEntries[r.repo] = newHistoryEntry(m)
		}
	}
	if len(o.historyEntries) == 0 {
		return o
	}
	for taskID, r := range l.tasks {
		if entry := o.historyEntries[r.repo]; entry != nil {
			entry.addTask(m.Task(taskID), r, l.trials[r.categoryKey])
		}
	}
	return o
}

// LoadDigests returns all stored digests by mission id.
func LoadDigests(ctx context.Context, b *bus.Bus) (map[string]Digest, error) {
	shards, err := b.ListDocuments(ctx, bus.DocumentOutcomes)
	digests := map[string]Digest{}
	for _, shard := range shards {
		maps.Copy(digests, decodeOrZero[map[string]Digest](shard.Data))
	}
	return digests, err
}

// SaveOutcomes stores outcomes, and replaces earlier ones of the same missions. Digests are sharded by the first
// character of the mission id, so that reading all takes few requests and writing one transfers few bytes.
func SaveOutcomes(ctx context.Context, b *bus.Bus, outcomes ...Outcome) error {
	shards := map[string]map[string]Digest{}
	histories := map[string][]*historyEntry{}
	for _, o := range outcomes {
		if shards[o.ID[:1]] == nil {
			shards[o.ID[:1]] = map[string]Digest{}
		}
		shards[o.ID[:1]][o.ID] = o.Digest
		for repo, r := range o.historyEntries {
			histories[repo] = append(histories[repo], r)
		}
	}
	// Histories are written first, because only a missing digest causes an outcome to be rebuilt.
	for repo, updates := range histories {
		if err := addToHistory(ctx, b, repo, updates); err != nil {
			return err
		}
	}
	for shard, updates := range shards {
		if err := b.UpdateDocument(ctx, bus.DocumentOutcomes+"."+shard, func(stored []byte) ([]byte, error) {
			digests := map[string]Digest{}
			maps.Copy(digests, decodeOrZero[map[string]Digest](stored))
			maps.Copy(digests, updates)
			return json.Marshal(digests)
		}); err != nil {
			return err
		}
	}
	return nil
}

// decodeOrZero returns the zero value for a missing or corrupt document, which is then rebuilt from the log.
func decodeOrZero[T any](data []byte) (zero T) {
	var value T
	if json.Unmarshal(data, &value) != nil {
		return zero
	}
	return value
}
