package loader

import (
	"cmp"
	"maps"
	"slices"

	"github.com/muster/muster/shared/pathset"
)

const (
	// Thousands of globs that all overlap have millions of overlapping pairs. Once maxOverlapPairs have been counted,
	// only patterns with at most smallOverlapLimit are still listed.
	maxOverlapPairs   = 100_000
	smallOverlapLimit = 16
)

// findContentions counts, for each pattern, the tasks that lock it or a part of it. locks has the patterns of each task.
func findContentions(locks [][]string) []Contention {
	tasksByPattern := map[string][]int{}
	var index pathset.Index[string]
	for task, patterns := range locks {
		for _, pattern := range patterns {
			if tasksByPattern[pattern] == nil {
				index.Add(pattern, []string{pattern})
			}
			tasksByPattern[pattern] = append(tasksByPattern[pattern], task)
		}
	}
	mostLockedFirst := slices.SortedFunc(maps.Keys(tasksByPattern), func(a, b string) int {
		return cmp.Or(cmp.Compare(len(tasksByPattern[b]), len(tasksByPattern[a])), cmp.Compare(a, b))
	})

	var contentions []Contention
	remainingPairs := maxOverlapPairs
	for _, pattern := range mostLockedFirst {
		overlapping, complete := listOverlapping(&index, pattern, remainingPairs > 0)
		if !complete {
			continue
		}
		if len(overlapping) > smallOverlapLimit {
			remainingPairs -= len(overlapping)
		}
		tasks := map[int]bool{}
		for _, other := range overlapping {
			if isStrictSuperset(other, pattern) { // counted under the wider pattern, not under each file in it
				continue
			}
			for _, task := range tasksByPattern[other] {
				tasks[task] = true
			}
		}
		if len(tasks) > 1 {
			contentions = append(contentions, Contention{File: pattern, Tasks: len(tasks)})
		}
	}
	slices.SortFunc(contentions, func(a, b Contention) int { return cmp.Or(cmp.Compare(b.Tasks, a.Tasks), cmp.Compare(a.File, b.File)) })
	return contentions
}

// listOverlapping stops with complete false after smallOverlapLimit patterns, unless unlimited is true.
func listOverlapping(index *pathset.Index[string], pattern string, unlimited bool) (overlapping []string, complete bool) {
	for other := range index.FindAll(pattern) {
		if len(overlapping) == smallOverlapLimit && !unlimited {
			return nil, false
		}
		overlapping = append(overlapping, other)
	}
	return overlapping, true
}

func isStrictSuperset(a, b string) bool {
	return a != b && pathset.Match([]string{a}, b) && !pathset.Match([]string{b}, a)
}
