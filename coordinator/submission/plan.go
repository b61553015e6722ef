package submission

import (
	"maps"
	"reflect"
	"slices"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/spec"
)

// NewDraftFromMission reconstructs the parts of a draft that are stored in the submitted mission m.
func NewDraftFromMission(m *mission.Mission) *Draft {
	d := &Draft{}
	d.Config = m.Config
	d.Tasks = m.ListTaskSpecs()
	d.Planners = make([]string, m.ActivePlannerCount())
	repos := map[string]spec.Repo{}
	for _, r := range m.Repos {
		repoSpec := &spec.Mission{Settings: r.Settings, Repos: repos}
		if r.Branch != getDefaultBranch(m.ID) {
			repoSpec.Branch = r.Branch
		}
		if r.GateIsOptional {
			repoSpec.Gate = ""
		}
		d.repoSpecs = append(d.repoSpecs, repoSpec)
		if r.Name != "" {
			repos[r.Name] = spec.Repo{
				Branch: repoSpec.Branch, Gate: repoSpec.Gate, GateReport: repoSpec.GateReport, Setup: repoSpec.Setup, Copy: repoSpec.Copy,
				Before: repoSpec.Before, After: repoSpec.After, Allow: repoSpec.Allow, Protect: repoSpec.Protect,
			}
		}
	}
	return d
}

// BuildPlan returns a mission file with the draft's settings and the tasks that the planners of m produced.
// Its list of planners is empty, so running it starts no planner.
func (d *Draft) BuildPlan(m *mission.Mission) *spec.Mission {
	plan := intersectSpecs(d.repoSpecs)
	plan.Version = 1
	plan.Goal = m.Goal
	plan.Planners = []string{}
	plan.Tasks = slices.DeleteFunc(m.ListTaskSpecs(), func(task spec.Task) bool { return m.Task(task.ID).IsWithdrawn() })
	plan.Repos = maps.Clone(plan.Repos)
	for _, target := range d.Config.Targets() {
		if repo, named := plan.Repos[target.Name]; named {
			repo.Path = target.Path // absolute, because the plan may be saved in any directory
			plan.Repos[target.Name] = repo
		} else if !target.GateIsOptional {
			plan.Gate = target.Settings.Gate
		}
	}
	return plan
}

// intersectSpecs keeps the keys that have the same value in all specs. Any other key is one repository's
// default, which would override the defaults of the other repositories if the mission file set it.
func intersectSpecs(specs []*spec.Mission) *spec.Mission {
	common := *specs[0]
	for _, field := range reflect.VisibleFields(reflect.TypeOf(common)) {
		value := reflect.ValueOf(&common).Elem().FieldByIndex(field.Index)
		for _, other := range specs[1:] {
			if !field.Anonymous && !reflect.DeepEqual(value.Interface(), reflect.ValueOf(other).Elem().FieldByIndex(field.Index).Interface()) {
				value.SetZero()
			}
		}
	}
	return &common
}
