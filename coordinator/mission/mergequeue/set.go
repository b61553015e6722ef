package mergequeue

import "slices"

// ChangeID identifies a change from Insert until it lands or is evicted. IDs ascend in queue order.
type ChangeID int64

// Set lists changes in ascending order. It is immutable, so copies may share its memory.
type Set []ChangeID

func (s Set) contains(id ChangeID) bool {
	_, found := slices.BinarySearch(s, id)
	return found
}

// containsAll reports whether other is a subset of s.
func (s Set) containsAll(other Set) bool {
	return len(other) <= len(s) && !slices.ContainsFunc(other, func(id ChangeID) bool { return !s.contains(id) })
}

func (s Set) union(other Set) Set {
	merged := slices.Concat(s, other)
	slices.Sort(merged)
	return slices.Compact(merged)
}

func (s Set) filter(isIncluded func(ChangeID) bool) Set {
	var selected Set
	for _, id := range s {
		if isIncluded(id) {
			selected = append(selected, id)
		}
	}
	return selected
}

func (s Set) without(removedID ChangeID) Set {
	if len(s) > 1 && s[0] == removedID { // changes land in ascending order, so this case must not copy
		return s[1:]
	}
	return s.filter(func(id ChangeID) bool { return id != removedID })
}

// contentHash identifies a combination of landed and queued changes, whatever their order, and whichever have landed.
// It is the sum of the hashes of their IDs.
type contentHash uint64

// hashID is the finalizer of SplitMix64.
func hashID(id ChangeID) contentHash {
	hash := contentHash(id) + 0x9e3779b97f4a7c15
	hash = (hash ^ hash>>30) * 0xbf58476d1ce4e5b9
	hash = (hash ^ hash>>27) * 0x94d049bb133111eb
	return hash ^ hash>>31
}

// hashContent returns the hash of the base plus changes.
func (q *Queue) hashContent(changes Set) contentHash {
	hash := q.baseHash
	for _, id := range changes {
		hash += hashID(id)
	}
	return hash
}
