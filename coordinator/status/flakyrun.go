package status

import (
	"fmt"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/job"
)

// FlakyRun is a gate run that failed on changes, or on a base commit, that later passed unchanged.
type FlakyRun struct {
	JobID job.ID `json:"attempt_id"`
	// TaskIDs lists the changes that were under test. It is empty for a run on the base commit.
	TaskIDs []string `json:"tasks,omitempty"`
	// Reason says how the run failed.
	Reason string `json:"reason"`
	// IsUncertain is true if the run that passed had further changes that the failed ones may need.
	IsUncertain bool `json:"uncertain,omitempty"`
}

// Describe returns one line about the run. It includes untrusted text.
func (r FlakyRun) Describe() string {
	subject := "the base commit"
	if len(r.TaskIDs) > 0 {
		subject = job.SummarizeNames(r.TaskIDs)
	}
	if r.IsUncertain {
		return fmt.Sprintf("%s failed the gate, and later passed it together with other changes: %s", subject, r.Reason)
	}
	return fmt.Sprintf("%s failed the gate, and later passed it unchanged, so the gate is flaky: %s", subject, r.Reason)
}

func listFlakyRuns(repo *mission.Repo) []FlakyRun {
	var runs []FlakyRun
	for _, run := range repo.FlakyRuns {
		runs = append(runs, FlakyRun(run))
	}
	return runs
}
