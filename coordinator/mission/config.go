package mission

import (
	"github.com/muster/muster/shared/model/catalog"
	"github.com/muster/muster/shared/spec"
)

// Config is the immutable configuration of a mission.
type Config struct {
	ID string `json:"id"`
	// By is the user who submitted the mission.
	By    string `json:"by,omitempty"`
	Trace string `json:"trace_id"`
	Goal  string `json:"goal,omitempty"`
	// TraceParent is the span in which the mission was submitted, as a W3C traceparent.
	TraceParent string `json:"trace_parent,omitempty"`
	// Target is the first repository. Its settings also hold those that govern the whole mission, such as the budget.
	Target
	OtherRepos []Target `json:"other_repos,omitempty"`
	Author     Identity `json:"author"`
	// Key is the submitter's name for the mission.
	Key string `json:"key,omitempty"`
	// CheckedMissionID is set if the mission only runs the gate on the result of that mission, for a merge. It then has no branch.
	CheckedMissionID string `json:"checks,omitempty"`
	// DefaultBudget applies if the settings have none: its dollars to models with a price, and its tokens to the others.
	DefaultBudget spec.Budget `json:"default_budget"`
	// Models holds the submitter's models file, so that every worker of a fleet has it.
	Models catalog.Table `json:"models,omitempty"`
	// IsSample is true if the mission tries only some of its tasks, so it cannot be expected to meet its goal.
	IsSample bool `json:"sample,omitempty"`
	// PlanOnly missions end when their planners do.
	PlanOnly bool `json:"plan_only,omitempty"`
}

// Target is the configuration of one repository of a mission.
type Target struct {
	// Name is its key in the mission file's repos, and Path where the submitter has it. Both are empty without that key.
	Name string `json:"name,omitempty"`
	Path string `json:"path,omitempty"`
	// Checkout is the root of the submitter's checkout. Missions of format 1 and 2 have none.
	Checkout string `json:"checkout,omitempty"`
	// Repo identifies the repository, and Base is the commit that the work builds on.
	Repo     string        `json:"repo"`
	Base     string        `json:"base"`
	Branch   string        `json:"branch"`
	Settings spec.Settings `json:"settings"`
	// GateIsOptional is true if the gate was detected and not configured, so the goal may be to make it pass.
	// If it fails on the base commit, the tasks' test commands replace it.
	GateIsOptional bool `json:"gate_is_optional,omitempty"`
}

// Targets lists every repository of the mission.
func (c *Config) Targets() []*Target {
	targets := []*Target{&c.Target}
	for i := range c.OtherRepos {
		targets = append(targets, &c.OtherRepos[i])
	}
	return targets
}

// Identity is a git identity.
type Identity struct {
	Name  string `json:"name"`
	Email string `json:"email"`
}
