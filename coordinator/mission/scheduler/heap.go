package scheduler

import (
	"cmp"
	"container/heap"
)

// compareUrgency orders tasks by priority, then reruns first, and then by descending rank.
func compareUrgency(a, b *entry) int {
	switch {
	case a.priorityLevel != b.priorityLevel:
		return cmp.Compare(a.priorityLevel, b.priorityLevel)
	case a.IsRerun == b.IsRerun:
		return cmp.Compare(b.Rank, a.Rank)
	case a.IsRerun:
		return -1
	}
	return 1
}

// entryHeap orders tasks by urgency, and then by arrival. Removed entries are dropped when they reach the top.
type entryHeap []*entry

func (h entryHeap) Len() int      { return len(h) }
func (h entryHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *entryHeap) Push(x any)   { *h = append(*h, x.(*entry)) }

func (h entryHeap) Less(i, j int) bool {
	return cmp.Or(compareUrgency(h[i], h[j]), cmp.Compare(h[i].Index, h[j].Index)) < 0
}

func (h *entryHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

// peekFirst returns the first entry that is not removed, or nil.
func (h *entryHeap) peekFirst() *entry {
	for len(*h) > 0 && (*h)[0].isRemoved {
		heap.Pop(h)
	}
	if len(*h) == 0 {
		return nil
	}
	return (*h)[0]
}

// popFirst removes and returns the result of peekFirst.
func (h *entryHeap) popFirst() *entry {
	e := h.peekFirst()
	if e != nil {
		heap.Pop(h)
	}
	return e
}

// mergeFrom adds the entries of other, which must not be used again. It moves those of the smaller heap.
func (h *entryHeap) mergeFrom(other entryHeap) {
	if len(other) > len(*h) {
		*h, other = other, *h
	}
	for _, e := range other {
		heap.Push(h, e)
	}
}
