package stats

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/bus"
)

// A repository's history is bounded, so the time to load it does not grow with the number of missions.
const (
	maxHistoryMissions  = 100
	maxHistoryDurations = 2000
	// durationResolution is the smallest difference in duration that can change the order of tasks.
	durationResolution = time.Second
)

// historyEntry is the outcome of one mission in one repository.
type historyEntry struct {
	ID      string    `json:"id"`
	Created time.Time `json:"created"`
	// Succeeded has the totals of the successful tasks, and Trials has the trial logs. Both are keyed by task kind.
	Succeeded totalsByName      `json:"done"`
	Trials    map[string]string `json:"trials"`
	// DurationsMillis maps hashTaskSpec of each successful task to the duration of its last attempt.
	DurationsMillis map[uint64]int64 `json:"took"`
}

func newHistoryEntry(m *mission.Mission) *historyEntry {
	return &historyEntry{m.ID, m.CreatedAt, totalsByName{}, map[string]string{}, map[uint64]int64{}}
}

func (h *historyEntry) addTask(t *mission.Task, r *taskRecord, trials trialLog) {
	if _, found := h.Trials[r.kind]; !found && len(trials) > 0 {
		h.Trials[r.kind] = string(trials.trimToWindow())
	}
	if hasSucceeded(t) {
		h.Succeeded.add(r.kind, r.computeTotals(t))
		h.DurationsMillis[hashTaskSpec(t)] = r.getLastAttempt().duration.Milliseconds()
	}
}

// mergeHistoryEntries returns the newest maxHistoryMissions entries, oldest first. An entry in updates replaces the
// stored one with its id. The result has at most maxHistoryDurations durations: the newest, and within a mission the longest.
func mergeHistoryEntries(stored, updates []*historyEntry) []*historyEntry {
	byID := map[string]*historyEntry{}
	for _, entry := range slices.Concat(stored, updates) {
		byID[entry.ID] = entry
	}
	entries := slices.SortedFunc(maps.Values(byID), func(a, b *historyEntry) int {
		return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.ID, b.ID))
	})
	entries = entries[max(0, len(entries)-maxHistoryMissions):]
	retained := map[uint64]bool{}
	for i, entry := range slices.Backward(entries) {
		trimmed := *entry
		trimmed.DurationsMillis = map[uint64]int64{}
		for _, taskHash := range entry.listTasksLongestFirst() {
			if !retained[taskHash] && len(retained) < maxHistoryDurations {
				retained[taskHash] = true
				trimmed.DurationsMillis[taskHash] = entry.DurationsMillis[taskHash]
			}
		}
		entries[i] = &trimmed
	}
	return entries
}

func (h *historyEntry) listTasksLongestFirst() []uint64 {
	return slices.SortedFunc(maps.Keys(h.DurationsMillis), func(a, b uint64) int {
		return cmp.Or(cmp.Compare(h.DurationsMillis[b], h.DurationsMillis[a]), cmp.Compare(a, b))
	})
}

// History is the combined outcome of earlier missions in a mission's repositories.
type History struct {
	succeeded       map[categoryKey]Totals
	trials          map[categoryKey]trialLog
	durationsMillis map[string]map[uint64]int64
}

// LoadHistory reads the history of the repositories in config, without the entry of that mission itself.
// On an error, it also returns the part that it has read.
func LoadHistory(ctx context.Context, b *bus.Bus, config *mission.Config) (*History, error) {
	h := newHistory()
	for _, target := range config.Targets() {
		document, err := b.GetDocument(ctx, bus.DocumentHistory+"."+target.Repo, 0)
		if err != nil {
			return h, err
		}
		for _, r := range decodeOrZero[[]*historyEntry](document.Data) {
			if r.ID != config.ID {
				h.addEntry(target.Repo, r)
			}
		}
	}
	return h, nil
}

// CopyHistory adds the history of the repository id fromID to that of toID.
func CopyHistory(ctx context.Context, b *bus.Bus, fromID, toID string) error {
	source, err := b.GetDocument(ctx, bus.DocumentHistory+"."+fromID, 0)
	if err != nil || source.Version == 0 {
		return err
	}
	return addToHistory(ctx, b, toID, decodeOrZero[[]*historyEntry](source.Data))
}

func addToHistory(ctx context.Context, b *bus.Bus, repo string, missions []*historyEntry) error {
	return b.UpdateDocument(ctx, bus.DocumentHistory+"."+repo, func(stored []byte) ([]byte, error) {
		return json.Marshal(mergeHistoryEntries(decodeOrZero[[]*historyEntry](stored), missions))
	})
}

func newHistory() *History {
	return &History{map[categoryKey]Totals{}, map[categoryKey]trialLog{}, map[string]map[uint64]int64{}}
}

func (h *History) addEntry(repo string, r *historyEntry) {
	for kind, t := range r.Succeeded {
		h.succeeded[categoryKey{repo, kind}] = h.succeeded[categoryKey{repo, kind}].add(t)
	}
	for kind, trials := range r.Trials {
		h.trials[categoryKey{repo, kind}] = append(h.trials[categoryKey{repo, kind}], trials...).trimToWindow()
	}
	if h.durationsMillis[repo] == nil {
		h.durationsMillis[repo] = map[uint64]int64{}
	}
	maps.Copy(h.durationsMillis[repo], r.DurationsMillis)
}

// IsEmpty reports whether no task is known to have succeeded.
func (h *History) IsEmpty() bool { return len(h.succeeded) == 0 }

// getPreviousDuration returns the latest recorded duration of a task with the same spec hash as t.
func (h *History) getPreviousDuration(t *mission.Task) (time.Duration, bool) {
	if len(h.durationsMillis[t.Repo.Repo]) == 0 {
		return 0, false
	}
	milliseconds, found := h.durationsMillis[t.Repo.Repo][hashTaskSpec(t)]
	return time.Duration(milliseconds) * time.Millisecond, found
}

// sumSimilarTasks returns the totals of a category. If an agent task's category is empty, it sums all agent tasks of the repository.
func sumSimilarTasks(succeeded map[categoryKey]Totals, key categoryKey) Totals {
	sum := succeeded[key]
	if sum.Tasks == 0 && key.kind != commandKind && key.kind != planKind {
		for _, kind := range []string{codeKind, testsKind, docsKind} {
			sum = sum.add(succeeded[categoryKey{key.repo, kind}])
		}
	}
	return sum
}
