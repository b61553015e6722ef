package loader

import (
	"cmp"
	"slices"
	"sort"

	"github.com/muster/muster/shared/pathset"
	"github.com/muster/muster/shared/spec"
)

// Parallelism estimates how many tasks can run concurrently, assuming equal durations and unlimited slots.
type Parallelism struct {
	Tasks        int          `json:"tasks"`
	LongestChain int          `json:"longest_chain"`      // the number of rounds
	Widest       int          `json:"widest"`             // the maximum number of tasks in one round
	Contended    []Contention `json:"contended,omitzero"` // the most contended first
}

// Contention is a file, directory or glob that several tasks lock, completely or partially.
type Contention struct {
	File  string `json:"file"`
	Tasks int    `json:"tasks"`
}

// EstimateParallelism simulates a greedy schedule of the mission's dependencies and locks, because an optimal schedule
// is too expensive to compute.
func EstimateParallelism(m *spec.Mission) Parallelism {
	settings := m.WithDefaults()
	locks := make([][]string, len(m.Tasks))
	order := make([]int, len(m.Tasks))
	for i := range m.Tasks {
		locks[i] = settings.ListLocks(&m.Tasks[i])
		order[i] = i
	}
	graph := spec.BuildDependencyGraph(m.Tasks)
	depths, _ := spec.TraverseGraph(graph)
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(depths[a], depths[b]) })

	s := schedule{freeFrom: map[string]int{}}
	parallelism := Parallelism{Tasks: len(m.Tasks), Contended: findContentions(locks)}
	roundOf := make([]int, len(m.Tasks))
	for _, task := range order {
		earliest := 0
		for _, dep := range graph[task] {
			earliest = max(earliest, roundOf[dep]+1)
		}
		roundOf[task] = s.assignRound(locks[task], earliest)
		parallelism.Widest = max(parallelism.Widest, s.rounds[roundOf[task]].taskCount)
	}
	parallelism.LongestChain = len(s.rounds)
	return parallelism
}

type schedule struct {
	rounds   []round
	freeFrom map[string]int // the round after the last one that locks each pattern
}

type round struct {
	taskCount int
	held      pathset.Index[string] // each pattern is its own holder
}

// assignRound adds a task to a round, not before earliest, in which its locks are free.
func (s *schedule) assignRound(locks []string, earliest int) int {
	roundIndex := s.findFreeRound(locks, earliest)
	for len(s.rounds) <= roundIndex {
		s.rounds = append(s.rounds, round{})
	}
	s.rounds[roundIndex].taskCount++
	for _, pattern := range locks {
		s.rounds[roundIndex].held.Add(pattern, []string{pattern})
		s.freeFrom[pattern] = max(s.freeFrom[pattern], roundIndex+1)
	}
	return roundIndex
}

// findFreeRound returns the first free round if that is near earliest. Beyond that it ignores gaps: it skips to the end
// of each pattern's queue, and then bisects, so that tasks which all overlap do not take quadratic time.
func (s *schedule) findFreeRound(locks []string, earliest int) int {
	const lookahead = 16
	const maxSkips = 16
	roundIndex := earliest
	for probe := range lookahead + maxSkips {
		requested, held := s.findLockConflict(locks, roundIndex)
		if requested == "" {
			return roundIndex
		}
		roundIndex++
		if probe >= lookahead {
			roundIndex = max(s.freeFrom[requested], s.freeFrom[held])
		}
	}
	return roundIndex + sort.Search(len(s.rounds)-roundIndex, func(offset int) bool {
		requested, _ := s.findLockConflict(locks, roundIndex+offset)
		return requested == ""
	})
}

// findLockConflict returns one of locks and a pattern of the round that overlaps it, or empty strings if there is none.
func (s *schedule) findLockConflict(locks []string, roundIndex int) (requested, held string) {
	if roundIndex < len(s.rounds) {
		for _, pattern := range locks {
			if other, taken := s.rounds[roundIndex].held.Find(pattern); taken {
				return pattern, other
			}
		}
	}
	return "", ""
}
