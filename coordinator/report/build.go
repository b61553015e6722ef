package report

import (
	"slices"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/status"
	"github.com/muster/muster/shared/job"
)

// builder holds what the sections of one document are built from.
type builder struct {
	mission *mission.Mission
	view    status.Mission
	// repos are the repositories that the document covers, and tasks are their tasks, without the planners.
	repos []*mission.Repo
	tasks []*mission.Task
}

// Build returns the report of m.
func Build(m *mission.Mission) Document { return BuildForRepos(m, m.Repos) }

// BuildForRepos returns the report of m, with the checks and tasks of only some of its repositories.
func BuildForRepos(m *mission.Mission, repos []*mission.Repo) Document {
	b := &builder{mission: m, view: status.Describe(m), repos: repos}
	for _, t := range m.Tasks {
		if !t.IsPlanner && slices.Contains(repos, t.Repo) {
			b.tasks = append(b.tasks, t)
		}
	}
	sections := []Section{
		{ResultTitle, b.listResultEntries()},
		{PlanTitle, b.listPlanEntries()},
		{ChecksTitle, b.listCheckEntries()},
		{EditedTestsTitle, b.listEditedTestEntries()},
		{FlakyRunsTitle, b.listFlakyEntries()},
		{CostTitle, b.listCostEntries()},
		{TasksTitle, b.listTaskEntries()},
	}
	return Document{MissionID: m.ID, State: m.State, Sections: slices.DeleteFunc(sections, func(s Section) bool { return len(s.Entries) == 0 })}
}

func (b *builder) listResultEntries() []Entry {
	m := b.mission
	headline := newLine("Mission ").addLiteral(m.ID).addf(" ").addStrong(status.DescribeState(m.State)).addf(": %s.", status.FormatTaskCounts(b.view.Tasks))
	entries := []Entry{{Line: headline, Details: newLabelledLines("It stopped because", b.view.Error)}}
	if m.Goal != "" {
		entries = append(entries, Entry{Line: Line{}.addStrong("Goal:").addf(" ").addLiteral(m.Goal)})
	}
	return append(entries, b.listVerdictEntries()...)
}

// listVerdictEntries returns what is known about whether the goal is met.
func (b *builder) listVerdictEntries() []Entry {
	m := b.mission
	entries := b.listGoalReviewEntries()
	// If the mission did not succeed, a passing run was on an earlier commit.
	if until := m.Settings.Until; until != "" && m.Until.HasPassed() && m.State == mission.StateSucceeded {
		entries = append(entries, Entry{Line: newLine("The goal is met: ").addLiteral(until).addf(" passes.")})
	} else if until != "" && !m.Until.HasPassed() {
		entries = append(entries, Entry{Line: newLine("The goal is not met: ").addLiteral(until).addf(" has not passed at %.10s.", b.repos[0].BranchHead())})
	}
	return entries
}

func (b *builder) listGoalReviewEntries() []Entry {
	verdict := b.mission.GetGoalVerdict()
	var entry Entry
	switch {
	case b.view.GoalVerdict == status.GoalUnverified:
		entry.Line = newLine("The goal may no longer be met, since work was rolled back.")
	case b.view.GoalVerdict == status.GoalUnmet:
		entry = Entry{Line: newLine("The goal is ").addStrong("not met").addf("."), Details: newLabelledLines("Finding", b.view.Findings...)}
	case b.view.GoalVerdict == status.GoalMet && verdict != nil:
		entry = Entry{Line: newLine("A model reviewed the result, and found the goal ").addStrong("met").addf("."), Details: newLabelledLines("Note", b.view.Findings...)}
	default:
		return nil
	}
	if verdict != nil {
		entry.Details = append(entry.Details, newLabelledLines("Not in the reviewer's diff", job.SummarizeNames(verdict.OmittedFiles))...)
	}
	return []Entry{entry}
}

func (b *builder) listPlanEntries() []Entry {
	var entries []Entry
	for _, planner := range b.view.Planners {
		if planner.Summary != "" && !planner.Withdrawn {
			entries = append(entries, Entry{TaskID: planner.ID, Line: Line{}.addLiteral(planner.ID).addf(": ").addLiteral(planner.Summary)})
		}
	}
	return entries
}

func (b *builder) listCostEntries() []Entry {
	m := b.mission
	cost := status.FormatCost(m.Budget.Used.Tokens, m.Budget.Used.Money.USD())
	entries := []Entry{{Line: newLine("Mission ").addLiteral(m.ID).addf(" used %s. Gate runs: %d.", cost, m.GateRunCount)}}
	if m.ReviewCost.Tokens > 0 {
		entries = append(entries, Entry{Line: newLine("Of that, reviews used %s.", status.FormatCost(m.ReviewCost.Tokens, m.ReviewCost.Money.USD()))})
	}
	if m.UnpricedModel != "" {
		entries = append(entries, Entry{Line: newLine("No price is known for ").addLiteral(m.UnpricedModel).addf(", so the dollars omit its calls.")})
	}
	return entries
}
