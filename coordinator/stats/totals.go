package stats

import (
	"time"

	"github.com/muster/muster/shared/job"
)

// Totals is the sum over a set of tasks.
type Totals struct {
	// Tasks counts the started tasks. A cancelled or running task counts as neither succeeded nor failed.
	Tasks     int `json:"tasks"`
	Succeeded int `json:"succeeded,omitempty"`
	Failed    int `json:"failed,omitempty"`
	Attempts  int `json:"attempts"`
	// Time is the sum of the attempts' durations.
	Time time.Duration `json:"time"`
	Cost job.Cost      `json:"cost,omitzero"`
}

func (t Totals) add(u Totals) Totals {
	return Totals{t.Tasks + u.Tasks, t.Succeeded + u.Succeeded, t.Failed + u.Failed, t.Attempts + u.Attempts, t.Time + u.Time, t.Cost.Add(u.Cost)}
}

// totalsByName is keyed by a label, such as the name of a model.
type totalsByName map[string]Totals

func (m totalsByName) add(name string, t Totals) { m[name] = m[name].add(t) }

func (m totalsByName) merge(other totalsByName) {
	for name, t := range other {
		m.add(name, t)
	}
}

func (m totalsByName) sum() (sum Totals) {
	for _, t := range m {
		sum = sum.add(t)
	}
	return sum
}

// breakdown groups one set of tasks by four different labels.
type breakdown struct {
	Planners totalsByName `json:"planners"`
	Agents   totalsByName `json:"agents"`
	Models   totalsByName `json:"models"`
	Kinds    totalsByName `json:"kinds"`
}

func newBreakdown() breakdown {
	return breakdown{totalsByName{}, totalsByName{}, totalsByName{}, totalsByName{}}
}
