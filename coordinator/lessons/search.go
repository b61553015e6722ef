package lessons

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strings"
	"sync"
)

// SearchIndex is one immutable version of a repository's lessons.
type SearchIndex struct {
	// All is ordered oldest first.
	All []Lesson
	// getIndex builds the inverted index on first use.
	getIndex func() *invertedIndex
}

func newSearchIndex(lessons []Lesson) *SearchIndex {
	if lessons == nil {
		lessons = []Lesson{} // encodes as [] and not as null
	}
	return &SearchIndex{All: lessons, getIndex: sync.OnceValue(func() *invertedIndex { return newInvertedIndex(lessons) })}
}

// Search returns up to limit lessons that share a term with query, the most relevant first.
func (s *SearchIndex) Search(query string, limit int) []Lesson {
	matches := []Lesson{}
	for _, i := range s.getIndex().rankLessons(query, limit) {
		matches = append(matches, s.All[i])
	}
	return matches
}

// The parameters of BM25: k1 controls the saturation of term frequency, and b the normalization by length.
const (
	bm25K1 = 1.2
	bm25B  = 0.75
)

// invertedIndex ranks lessons by BM25. It identifies a lesson by its index in SearchIndex.All.
type invertedIndex struct {
	postingsByTerm map[string]*postingList
	// postingsByWord caches the posting lists of each word in the lessons, so that no word is analyzed twice.
	postingsByWord map[string][]*postingList
	// lengths has the number of terms in each lesson.
	lengths       []int
	averageLength float64
	// byRetention lists every lesson, in descending order of its retention score.
	byRetention []int
}

type postingList []posting

type posting struct{ lessonIndex, frequency int32 }

func newInvertedIndex(lessons []Lesson) *invertedIndex {
	x := &invertedIndex{
		postingsByTerm: make(map[string]*postingList, 2*len(lessons)),
		postingsByWord: make(map[string][]*postingList, 3*len(lessons)),
		lengths:        make([]int, len(lessons)),
	}
	for i, lesson := range lessons {
		for word := range strings.FieldsFuncSeq(lesson.Text, isSeparator) {
			for _, postings := range x.addWord(word) {
				postings.addOccurrence(int32(i))
				x.lengths[i]++
			}
		}
		x.averageLength += float64(x.lengths[i]) / float64(len(lessons))
		x.byRetention = append(x.byRetention, i)
	}
	slices.SortFunc(x.byRetention, func(a, b int) int {
		return cmp.Or(cmp.Compare(lessons[b].getRetentionScore(), lessons[a].getRetentionScore()), b-a)
	})
	return x
}

// addWord returns the posting lists of a word's terms, and creates those that are missing.
func (x *invertedIndex) addWord(word string) []*postingList {
	lists, cached := x.postingsByWord[word]
	if cached {
		return lists
	}
	for _, term := range analyzeWord(word) {
		if x.postingsByTerm[term] == nil {
			x.postingsByTerm[term] = new(postingList)
		}
		lists = append(lists, x.postingsByTerm[term])
	}
	x.postingsByWord[word] = lists
	return lists
}

func (p *postingList) addOccurrence(lessonIndex int32) {
	last := len(*p) - 1
	if last >= 0 && (*p)[last].lessonIndex == lessonIndex {
		(*p)[last].frequency++
		return
	}
	*p = append(*p, posting{lessonIndex, 1})
}

// findPostings returns the distinct posting lists of a query's terms. It keeps the query's order, because
// floating-point sums depend on the order.
func (x *invertedIndex) findPostings(query string) []*postingList {
	var matches []*postingList
	for word := range strings.FieldsFuncSeq(query, isSeparator) {
		lists, cached := x.postingsByWord[word]
		if !cached {
			for _, term := range analyzeWord(word) {
				lists = append(lists, x.postingsByTerm[term])
			}
		}
		for _, postings := range lists {
			if postings != nil && !slices.Contains(matches, postings) {
				matches = append(matches, postings)
			}
		}
	}
	return matches
}

// scoreLessons returns the BM25 score of each lesson for query.
func (x *invertedIndex) scoreLessons(query string) []float64 {
	scores := make([]float64, len(x.lengths))
	for _, postings := range x.findPostings(query) {
		matchCount := float64(len(*postings))
		inverseFrequency := math.Log(1 + (float64(len(scores))-matchCount+0.5)/(matchCount+0.5))
		for _, hit := range *postings {
			frequency := float64(hit.frequency)
			lengthNorm := 1 - bm25B + bm25B*float64(x.lengths[hit.lessonIndex])/x.averageLength
			scores[hit.lessonIndex] += inverseFrequency * frequency * bm25K1 / (frequency + bm25K1*lengthNorm)
		}
	}
	return scores
}

// rankLessons returns the indexes of up to limit matching lessons, best first. The retention score breaks ties.
func (x *invertedIndex) rankLessons(query string, limit int) []int {
	scores := x.scoreLessons(query)
	var best []int
	for _, i := range x.byRetention {
		rank := sort.Search(len(best), func(n int) bool { return scores[best[n]] < scores[i] })
		if scores[i] > 0 && rank < limit {
			best = slices.Insert(best, rank, i)
			best = best[:min(len(best), limit)]
		}
	}
	return best
}
