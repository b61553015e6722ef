package pathset

import (
	"container/list"
	"slices"
)

// missesPerEntry approximates the cost of indexing an entry, in failed comparisons.
const missesPerEntry = 16

// bucket holds the entries of one stem.
//
// Globs such as **/a.go all have the empty stem, and comparing all pairs takes quadratic time. So once failed
// comparisons have cost as much as indexing would, a bucket indexes its entries by their keys.
type bucket[H comparable] struct {
	entries list.List // of *entry[H], oldest first
	// tries is nil until the bucket is indexed. A removal discards it.
	tries     *[trieCount]trie[*entry[H]]
	missCount int
}

func (b *bucket[H]) add(e *entry[H]) *list.Element {
	if b.tries != nil {
		b.indexEntry(e)
	}
	return b.entries.PushBack(e)
}

func (b *bucket[H]) remove(element *list.Element) {
	b.entries.Remove(element)
	b.tries = nil
	b.missCount = 0
}

func (b *bucket[H]) indexEntry(e *entry[H]) {
	for _, f := range e.variants {
		insertKeys, _ := f.getKeys()
		for i, keys := range insertKeys {
			for _, key := range keys {
				b.tries[i].insert(key, e)
			}
		}
	}
}

func (b *bucket[H]) indexEntries() {
	b.tries = new([trieCount]trie[*entry[H]])
	for element := b.entries.Front(); element != nil; element = element.Next() {
		b.indexEntry(element.Value.(*entry[H]))
	}
}

// yieldOverlapping yields the holder of each entry that overlaps variants. It returns false as soon as yield does.
func (b *bucket[H]) yieldOverlapping(variants []patternVariant, yield func(H) bool) bool {
	if b.tries == nil && b.missCount > missesPerEntry*max(b.entries.Len(), missesPerEntry) {
		b.indexEntries()
	}
	if b.tries != nil {
		return b.searchTries(variants, yield)
	}
	for element := b.entries.Front(); element != nil; element = element.Next() {
		e := element.Value.(*entry[H])
		if !variantsOverlap(variants, e.variants) {
			b.missCount++
		} else if !yield(e.holder) {
			return false
		}
	}
	return true
}

func (b *bucket[H]) searchTries(variants []patternVariant, yield func(H) bool) bool {
	compared := map[*entry[H]]bool{}
	compare := func(e *entry[H]) bool {
		if compared[e] {
			return true
		}
		compared[e] = true
		return !variantsOverlap(variants, e.variants) || yield(e.holder)
	}
	for _, f := range variants {
		// Each trie gives a superset of the overlapping entries, so the most selective one is enough.
		_, searchKeys := f.getKeys()
		var counts [trieCount]int
		for i, keys := range searchKeys {
			for _, key := range keys {
				counts[i] += b.tries[i].countRelated(key)
			}
		}
		best := slices.Index(counts[:], slices.Min(counts[:]))
		for _, key := range searchKeys[best] {
			if !b.tries[best].visitRelated(key, compare) {
				return false
			}
		}
	}
	return true
}
