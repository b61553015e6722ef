package status

import (
	"cmp"
	"slices"
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/job"
)

// Mission is the status of a mission.
type Mission struct {
	ID    string        `json:"id"`
	State mission.State `json:"state"`
	Goal  string        `json:"goal,omitempty"`
	// GoalVerdict is empty until the mission has ended. Findings lists what is missing or, if the goal is met, the
	// reviewer's notes. It is never nil.
	GoalVerdict GoalVerdict `json:"goal_verdict,omitempty"`
	Findings    []string    `json:"findings"`
	// Branch describes the first repository. Repos describes all, if the mission file names them.
	Branch
	Repos          []Branch                `json:"repos,omitempty"`
	Until          *Until                  `json:"until,omitempty"`
	Deadline       time.Time               `json:"deadline,omitzero"`
	PendingActions []mission.PendingAction `json:"needs,omitempty"`
	// GateRunCount counts the gate runs that were started, and RunningGateCount those that have not ended.
	GateRunCount     int `json:"gate_runs"`
	RunningGateCount int `json:"gating"`
	Spending
	// DailyBudget is the cap over all missions, or nil. Describe does not set it.
	DailyBudget *Spending `json:"daily_budget,omitempty"`
	// DailyWaitEnd is when a mission that waits for the daily budget is expected to continue.
	DailyWaitEnd time.Time `json:"waiting_until,omitzero"`
	// Remaining is nil if there are no samples for an estimate. Describe does not set it.
	Remaining *Remaining `json:"remaining,omitempty"`
	// UnpricedModel names a model without a known price, whose calls USD excludes.
	UnpricedModel string `json:"unpriced_model,omitempty"`
	// HighestPriceModel names a model without a known price, whose calls USD counts at the highest price of its vendor.
	HighestPriceModel string `json:"highest_price_model,omitempty"`
	Error             string `json:"error"`
	// Detail is the output that belongs to Error.
	Detail string `json:"detail,omitempty"`
	// Resumable is true if the mission can be resumed once the cause of Error is fixed.
	Resumable  bool      `json:"resumable,omitempty"`
	WaitingFor string    `json:"waiting_for,omitempty"`
	Created    time.Time `json:"created"`
	Updated    time.Time `json:"updated"`
	Planners   []Task    `json:"planners,omitempty"`
	Tasks      []Task    `json:"tasks"`
}

// Branch is the status of a mission in one repository.
type Branch struct {
	Repo string `json:"repo,omitempty"`
	Name string `json:"branch"`
	Base string `json:"base"`
	Head string `json:"head"`
	Gate string `json:"gate"`
	// FailingTestCount counts the tests that gate_report permits to fail.
	FailingTestCount int `json:"failing_tests,omitempty"`
	// FlakyTests have both passed and failed.
	FlakyTests []string   `json:"flaky_tests,omitempty"`
	FlakyRuns  []FlakyRun `json:"flaky_runs,omitempty"`
}

// Until is the status of a mission's until command.
type Until struct {
	Command  string `json:"command"`
	Round    int    `json:"round"`
	MaxRound int    `json:"-"`
	RunCount int    `json:"runs"`
	Passed   bool   `json:"passed"`
	// RolledBack is true if the command passed before a rollback, and has not run since.
	RolledBack bool `json:"rolled_back,omitempty"`
}

// Remaining estimates the time and cost until a mission ends, excluding time spent waiting for a user.
type Remaining struct {
	Seconds float64 `json:"seconds"`
	Tokens  int64   `json:"tokens"`
	USD     float64 `json:"usd"`
}

// ListBranches returns one Branch for each repository.
func (s *Mission) ListBranches() []Branch {
	if s.Repos == nil {
		return []Branch{s.Branch}
	}
	return s.Repos
}

// CountTaskStates returns the number of tasks in each state. It excludes planners.
func (s *Mission) CountTaskStates() map[mission.TaskState]int {
	counts := map[mission.TaskState]int{}
	for i := range s.Tasks {
		counts[s.Tasks[i].DescribeState()]++
	}
	return counts
}

// Describe returns the status of m, without information about the workers.
func Describe(m *mission.Mission) Mission {
	return DescribeWithWorkers(m, nil)
}

// DescribeWithWorkers returns the status of m. hasWorker reports whether any worker accepts the jobs of a
// class, and is nil if that is unknown.
func DescribeWithWorkers(m *mission.Mission, hasWorker func(job.WorkerClass) bool) Mission {
	waits := newWaitDescriber(m, hasWorker)
	s := Mission{
		ID:                m.ID,
		State:             m.State,
		Goal:              m.Goal,
		GoalVerdict:       describeGoalVerdict(m),
		Findings:          append([]string{}, m.ListFindings()...),
		Branch:            describeBranch(m.Repos[0]),
		Until:             describeUntil(m),
		Deadline:          m.Deadline,
		PendingActions:    m.ListPendingActions(),
		GateRunCount:      m.GateRunCount,
		Spending:          DescribeSpending(m.Budget.Account),
		UnpricedModel:     m.UnpricedModel,
		HighestPriceModel: m.HighestPriceModel,
		WaitingFor:        waits.describeMission(),
		DailyWaitEnd:      m.DailyWait.Until,
		Created:           m.CreatedAt,
		Updated:           m.UpdatedAt,
		Tasks:             make([]Task, 0, len(m.Tasks)),
	}
	// The token cap applies to the calls of an unpriced model, whatever other models have cost.
	if m.UnpricedModel != "" {
		s.Tokens.Budget = cmp.Or(s.Tokens.Budget, m.Budget.UnpricedTokens)
	}
	if m.Failure != nil {
		s.Error = m.Failure.Reason
		s.Detail = m.Failure.Detail
		s.Resumable = m.HasFatalFailure()
	}
	for _, repo := range m.Repos {
		if repo.Name != "" {
			s.Repos = append(s.Repos, describeBranch(repo))
		}
	}
	for _, j := range m.Jobs {
		if j.Kind == job.KindGate {
			s.RunningGateCount++
		}
	}
	for _, t := range m.Tasks {
		task := describeTask(m, t, waits.describeTask(t))
		task.QueueStage = waits.stages[t.ID()]
		if t.IsPlanner {
			s.Planners = append(s.Planners, task)
		} else {
			s.Tasks = append(s.Tasks, task)
		}
	}
	return s
}

func describeBranch(repo *mission.Repo) Branch {
	return Branch{
		Repo:             repo.Name,
		Name:             repo.Branch,
		Base:             repo.Base,
		Head:             repo.BranchHead(),
		Gate:             repo.Settings.Gate,
		FailingTestCount: repo.Tests.FailingCount,
		FlakyTests:       slices.Clone(repo.Tests.Flaky),
		FlakyRuns:        listFlakyRuns(repo),
	}
}

// describeUntil returns nil if m has no until command.
func describeUntil(m *mission.Mission) *Until {
	if m.Settings.Until == "" {
		return nil
	}
	return &Until{
		Command:    m.Settings.Until,
		Round:      m.Planning.Round,
		MaxRound:   m.Planning.MaxRound,
		RunCount:   m.Until.RunCount,
		Passed:     m.Until.HasPassed(),
		RolledBack: m.IsGoalUnverified() && !m.Until.HasPassed(),
	}
}
