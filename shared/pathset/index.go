package pathset

import (
	"container/list"
	"iter"
	"strings"
)

// GetBucketKeys returns the buckets into which an index inserts pattern, and those that it searches for patterns that
// may overlap it.
//
// A pattern's stem is its leading elements without glob syntax. Two patterns can overlap only if one's stem equals or
// is below the other's, and for literals that is sufficient. The bucket "/a" has the patterns whose stem is a, and
// "/a/" has those whose stem is below a.
func GetBucketKeys(pattern string) (insertKeys, searchKeys []string) {
	stem := "/" + pattern
	if i := strings.IndexAny(stem, globSyntax); i >= 0 {
		stem = stem[:strings.LastIndexByte(stem[:i], '/')]
	} else if pattern == "." {
		stem = ""
	}
	stem = strings.TrimSuffix(stem, "/")
	for i := range len(stem) {
		if stem[i] == '/' {
			insertKeys = append(insertKeys, stem[:i+1])
			searchKeys = append(searchKeys, stem[:i])
		}
	}
	return append(insertKeys, stem), append(searchKeys, stem, stem+"/")
}

// Index finds the holders of patterns that overlap a query. The zero value is empty and ready to use. It is not safe
// for concurrent use, even for searches only. A search among literals ends at the first entry that it compares.
type Index[H comparable] struct {
	buckets         map[string]*bucket[H]
	entriesByHolder map[H][]bucketEntry
}

type entry[H comparable] struct {
	holder   H
	variants []patternVariant
}

type bucketEntry struct {
	bucketKey string
	element   *list.Element
}

// Add records that holder holds patterns, in addition to any that it already holds.
func (x *Index[H]) Add(holder H, patterns []string) {
	if x.entriesByHolder == nil {
		x.buckets = map[string]*bucket[H]{}
		x.entriesByHolder = map[H][]bucketEntry{}
	}
	for _, pattern := range patterns {
		e := &entry[H]{holder, parsePattern(pattern)}
		insertKeys, _ := GetBucketKeys(pattern)
		for _, name := range insertKeys {
			if x.buckets[name] == nil {
				x.buckets[name] = &bucket[H]{}
			}
			x.entriesByHolder[holder] = append(x.entriesByHolder[holder], bucketEntry{name, x.buckets[name].add(e)})
		}
	}
}

// Remove deletes all patterns of holder.
func (x *Index[H]) Remove(holder H) {
	for _, f := range x.entriesByHolder[holder] {
		b := x.buckets[f.bucketKey]
		b.remove(f.element)
		if b.entries.Len() == 0 {
			delete(x.buckets, f.bucketKey)
		}
	}
	delete(x.entriesByHolder, holder)
}

// Find returns a holder of a pattern that overlaps pattern. The result is deterministic for a given sequence of calls.
func (x *Index[H]) Find(pattern string) (holder H, found bool) {
	for holder := range x.FindAll(pattern) {
		return holder, true
	}
	return holder, false
}

// FindAll yields a holder once for each of its patterns that overlaps pattern. The index must not change during the
// iteration.
func (x *Index[H]) FindAll(pattern string) iter.Seq[H] {
	return func(yield func(H) bool) {
		variants := parsePattern(pattern)
		_, searchKeys := GetBucketKeys(pattern)
		for _, name := range searchKeys {
			b := x.buckets[name]
			if b != nil && !b.yieldOverlapping(variants, yield) {
				return
			}
		}
	}
}
