package pathset

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestIndexedBucketAgreesWithOverlap(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	elements := strings.Fields("** ** * a b ab a.js b.js a.go *.js a* *b ?.js [ab] [ab].js {a,b/a.js} *.{js,go}")
	newPattern := func() string {
		choices := elements
		if r.IntN(3) == 0 {
			choices = slices.DeleteFunc(slices.Clone(elements), func(element string) bool { return !IsLiteral(element) })
		}
		parts := make([]string, 1+r.IntN(6))
		for i := range parts {
			parts[i] = choices[r.IntN(len(choices))]
		}
		return strings.Join(parts, "/") + []string{"", "", "", "/"}[r.IntN(4)]
	}
	var b bucket[int]
	b.indexEntries()
	patterns := make([]string, 200)
	for holder := range patterns {
		patterns[holder] = newPattern()
		b.add(&entry[int]{holder, parsePattern(patterns[holder])})
	}
	for range 300 {
		query := newPattern()
		var actual []int
		b.yieldOverlapping(parsePattern(query), func(holder int) bool {
			actual = append(actual, holder)
			return true
		})
		for holder, pattern := range patterns {
			if slices.Contains(actual, holder) != Overlap(pattern, query) {
				t.Fatalf("the index disagrees with Overlap(%q, %q) = %v", pattern, query, Overlap(pattern, query))
			}
		}
	}
}

func TestGlobsWithOneFileNameInDifferentDirectoriesDoNotOverlap(t *testing.T) {
	a := "**/api/index.ts"
	b := "**/web/index.ts"
	if Overlap(a, b) {
		t.Errorf("%s overlaps %s", a, b)
	}
}

func TestRemovalFromIndexedBucket(t *testing.T) {
	var index Index[int]
	for holder := range 100 {
		pattern := fmt.Sprintf("**/%d.go", holder)
		index.Find(pattern)
		index.Add(holder, []string{pattern})
	}
	if index.buckets[""].tries == nil {
		t.Fatal("the bucket was not indexed")
	}
	index.Remove(7)
	if holder, found := index.Find("src/7.go"); found {
		t.Errorf("found the removed holder %d", holder)
	}
	if holder, _ := index.Find("src/8.go"); holder != 8 {
		t.Errorf("found holder %d, expected 8", holder)
	}
}
