package stats

import (
	"cmp"
	"slices"
	"time"
)

// Stats is the output of `muster stats` and of the API.
type Stats struct {
	Missions int   `json:"missions"`
	Total    Row   `json:"total"`
	Planners []Row `json:"by_planner"`
	Agents   []Row `json:"by_agent"`
	Models   []Row `json:"by_model"`
	Kinds    []Row `json:"by_kind"`
}

// Row has the totals of the tasks that share a planner, an agent, a model or a kind.
type Row struct {
	Name      string `json:"name"`
	Tasks     int    `json:"tasks"`
	Succeeded int    `json:"succeeded"`
	Failed    int    `json:"failed"`
	// SuccessRate is Succeeded / (Succeeded + Failed), or nil if both are zero.
	SuccessRate *float64 `json:"success_rate"`
	Attempts    int      `json:"attempts"`
	Retries     int      `json:"retries"`
	// Seconds is the sum of the attempts' durations.
	Seconds float64 `json:"seconds"`
	Tokens  int64   `json:"tokens"`
	USD     float64 `json:"usd"`
}

func (t Totals) toRow(name string) Row {
	r := Row{
		Name: name, Tasks: t.Tasks, Succeeded: t.Succeeded, Failed: t.Failed, Attempts: t.Attempts, Retries: t.Attempts - t.Tasks,
		Seconds: t.Time.Round(time.Millisecond).Seconds(), Tokens: t.Cost.Tokens, USD: t.Cost.Money.USD(),
	}
	if endedCount := t.Succeeded + t.Failed; endedCount > 0 {
		r.SuccessRate = new(float64(t.Succeeded) / float64(endedCount))
	}
	return r
}

// toRows returns the rows in descending order of task count.
func (m totalsByName) toRows() []Row {
	rows := []Row{}
	for name, t := range m {
		rows = append(rows, t.toRow(name))
	}
	slices.SortFunc(rows, func(a, b Row) int { return cmp.Or(b.Tasks-a.Tasks, cmp.Compare(a.Name, b.Name)) })
	return rows
}

// Aggregate sums digests over the repositories repoIDs, or over all repositories if repoIDs is empty.
func Aggregate(digests map[string]Digest, repoIDs ...string) Stats {
	sum := newBreakdown()
	missionCount := 0
	for _, d := range digests {
		counted := false
		for id, b := range d.Repos {
			if len(repoIDs) == 0 || slices.Contains(repoIDs, id) {
				counted = true
				sum.Planners.merge(b.Planners)
				sum.Agents.merge(b.Agents)
				sum.Models.merge(b.Models)
				sum.Kinds.merge(b.Kinds)
			}
		}
		if counted {
			missionCount++
		}
	}
	return Stats{missionCount, sum.Kinds.sum().toRow("total"), sum.Planners.toRows(), sum.Agents.toRows(), sum.Models.toRows(), sum.Kinds.toRows()}
}
