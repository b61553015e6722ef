package loader

import (
	"maps"
	"slices"
	"strings"

	"github.com/muster/muster/shared/spec"
)

// maxDirectDependencies is the maximum number of edges from the dependents of one for_each to its tasks.
const maxDirectDependencies = 10_000

// addBarriers inserts a no-op task between a large for_each and its dependents, which reduces N×M edges to N+M.
func (x *expansion) addBarriers(existing []spec.Task) {
	all := slices.Concat(existing, x.tasks)
	creators := spec.IndexCreators(all)
	dependents := map[string][]int{}
	for i := range x.tasks {
		for _, name := range x.tasks[i].Uses {
			if strings.HasPrefix(name, groupPrefix) {
				dependents[name] = append(dependents[name], i)
			}
		}
	}
	for _, group := range slices.Sorted(maps.Keys(dependents)) {
		if len(dependents[group]) < 2 || len(dependents[group])*len(creators[group]) <= maxDirectDependencies {
			continue
		}
		member := all[creators[group][0]]
		barrier := spec.Task{
			ID: x.allocateID(strings.TrimPrefix(group, groupPrefix) + "/all"), Title: "Wait for " + group,
			Run: "true", Uses: []string{group}, Repo: member.Repo, Priority: member.Priority, TTL: member.TTL,
		}
		for _, i := range dependents[group] {
			t := &x.tasks[i]
			t.Uses = slices.DeleteFunc(slices.Clone(t.Uses), func(name string) bool { return name == group })
			t.DependsOn = append(slices.Clip(t.DependsOn), barrier.ID)
		}
		x.tasks = append(x.tasks, barrier)
	}
}
