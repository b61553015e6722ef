package lessons

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/job"
)

// A repository has at most MaxLessons lessons, whose texts and sources total at most maxBytes.
const (
	MaxLessons = 1000
	maxBytes   = 512 << 10
)

// Store is one repository's lessons, which are one document on the bus. It is safe for concurrent use.
type Store struct {
	bus  *bus.Bus
	name string

	// firstLoad makes concurrent readers share the first fetch of the document.
	firstLoad sync.Once

	mu          sync.Mutex
	version     uint64
	searchIndex *SearchIndex
}

// Open does no I/O.
func Open(b *bus.Bus, repo string) *Store {
	return &Store{bus: b, name: bus.DocumentLessons + "." + repo, searchIndex: newSearchIndex(nil)}
}

// LoadIndex returns the current lessons. It checks the document's version on each call, and fetches it only after a change.
func (s *Store) LoadIndex(ctx context.Context) (searchIndex *SearchIndex, err error) {
	s.firstLoad.Do(func() { searchIndex, err = s.refreshIndex(ctx) })
	if searchIndex != nil || err != nil {
		return searchIndex, err
	}
	return s.refreshIndex(ctx)
}

func (s *Store) refreshIndex(ctx context.Context) (*SearchIndex, error) {
	s.mu.Lock()
	knownVersion := s.version
	s.mu.Unlock()
	entry, err := s.bus.GetDocument(ctx, s.name, knownVersion)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if entry.Version > s.version {
		lessons, err := decodeLessons(entry.Data)
		if err != nil {
			return nil, err
		}
		s.version = entry.Version
		s.searchIndex = newSearchIndex(lessons)
	}
	return s.searchIndex, nil
}

func decodeLessons(data []byte) (lessons []Lesson, err error) {
	if data != nil {
		if err := json.Unmarshal(data, &lessons); err != nil {
			return nil, fmt.Errorf("the stored lessons cannot be read: %w", err)
		}
	}
	return lessons, nil
}

func (s *Store) updateDocument(ctx context.Context, change func([]Lesson) ([]Lesson, error)) error {
	return s.bus.UpdateDocument(ctx, s.name, func(old []byte) ([]byte, error) {
		lessons, err := decodeLessons(old)
		if err == nil {
			lessons, err = change(lessons)
		}
		if err != nil {
			return nil, err
		}
		var data bytes.Buffer
		encoder := json.NewEncoder(&data)
		encoder.SetEscapeHTML(false)
		err = encoder.Encode(lessons)
		return data.Bytes(), err
	})
}

// Add stores a lesson, and returns the stored form. A duplicate is merged with the existing lesson, and increments Seen.
func (s *Store) Add(ctx context.Context, lesson Lesson) (stored Lesson, err error) {
	err = s.updateDocument(ctx, func(lessons []Lesson) ([]Lesson, error) {
		i := slices.IndexFunc(lessons, func(old Lesson) bool { return old.ID == lesson.ID })
		if i < 0 {
			stored = lesson
			lessons = append(lessons, lesson)
		} else {
			lessons[i].promoteOrigin(lesson)
			lessons[i].Seen++
			lessons[i].LastSeen = lesson.LastSeen
			stored = lessons[i]
		}
		return evictLessons(lessons, lesson.ID)
	})
	return stored, err
}

// promoteOrigin attributes l to a user if its duplicate comes from one.
func (lesson *Lesson) promoteOrigin(duplicate Lesson) {
	if duplicate.Origin == OriginPerson && lesson.Origin != OriginPerson {
		lesson.Text = duplicate.Text
		lesson.Origin = OriginPerson
		lesson.Source = duplicate.Source
	}
}

// ImportResult has the lesson counts of an import.
type ImportResult struct {
	Added int `json:"added"`
	Known int `json:"known"`
	// Dropped counts the lessons of agents and fixes, old or new, that were evicted.
	Dropped int `json:"dropped"`
}

// Import adds lessons atomically. A duplicate does not increment Seen, so it is idempotent.
func (s *Store) Import(ctx context.Context, imported []Lesson) (result ImportResult, err error) {
	if len(imported) == 0 {
		return result, nil
	}
	err = s.updateDocument(ctx, func(lessons []Lesson) ([]Lesson, error) {
		result = ImportResult{}
		indexByID := map[string]int{}
		for i, lesson := range lessons {
			indexByID[lesson.ID] = i
		}
		for _, lesson := range imported {
			if i, known := indexByID[lesson.ID]; known {
				lessons[i].promoteOrigin(lesson)
				result.Known++
			} else {
				indexByID[lesson.ID] = len(lessons)
				lessons = append(lessons, lesson)
				result.Added++
			}
		}
		kept, err := evictLessons(lessons, "")
		result.Dropped = len(lessons) - len(kept)
		return kept, err
	})
	return result, err
}

// evictLessons removes the lessons with the lowest retention scores until the limits hold. It keeps protectedID and users' lessons.
func evictLessons(lessons []Lesson, protectedID string) ([]Lesson, error) {
	count := len(lessons)
	size := 0
	for _, lesson := range lessons {
		size += lesson.getSize()
	}
	isWithinLimits := func() bool { return count <= MaxLessons && size <= maxBytes }
	if isWithinLimits() {
		return lessons, nil
	}
	dropped := map[string]bool{}
	for _, lesson := range slices.SortedStableFunc(slices.Values(lessons), func(a, b Lesson) int { return cmp.Compare(a.getRetentionScore(), b.getRetentionScore()) }) {
		if !isWithinLimits() && lesson.Origin != OriginPerson && lesson.ID != protectedID {
			dropped[lesson.ID] = true
			count--
			size -= lesson.getSize()
		}
	}
	if !isWithinLimits() {
		return nil, job.Refusef("no lesson was added: a repository keeps at most %d lessons in %d KiB, and those of users "+
			"are never evicted. Add fewer, or remove some with muster lessons forget", MaxLessons, maxBytes>>10)
	}
	return slices.DeleteFunc(lessons, func(lesson Lesson) bool { return dropped[lesson.ID] }), nil
}

func (lesson *Lesson) getSize() int { return len(lesson.Text) + len(lesson.Source) }

// getRetentionScore returns LastSeen in Unix seconds, plus a week for each of up to four duplicates, and a century for OriginPerson.
func (lesson *Lesson) getRetentionScore() int64 {
	const secondsPerWeek = 7 * 24 * 60 * 60
	const weeksPerCentury = 5200
	weeks := int64(min(lesson.Seen-1, 4))
	if lesson.Origin == OriginPerson {
		weeks += weeksPerCentury
	}
	return lesson.LastSeen.Unix() + weeks*secondsPerWeek
}

// Forget removes the lessons whose ids have these unique prefixes, and returns them.
func (s *Store) Forget(ctx context.Context, prefixes ...string) ([]Lesson, error) {
	searchIndex, err := s.LoadIndex(ctx)
	if err != nil {
		return nil, err
	}
	var removed []Lesson
	for _, prefix := range prefixes {
		found := slices.DeleteFunc(slices.Clone(searchIndex.All), func(lesson Lesson) bool { return !strings.HasPrefix(lesson.ID, cmp.Or(strings.ToLower(prefix), "-")) })
		switch len(found) {
		case 0:
			return nil, job.Refusef("this repository has no lesson %q; muster lessons list shows the ids", prefix)
		case 1:
			removed = append(removed, found[0])
		default:
			return nil, job.Refusef("%q matches %d lessons: use a longer prefix", prefix, len(found))
		}
	}
	return removed, s.updateDocument(ctx, func(lessons []Lesson) ([]Lesson, error) {
		return slices.DeleteFunc(lessons, func(lesson Lesson) bool {
			return slices.ContainsFunc(removed, func(g Lesson) bool { return g.ID == lesson.ID })
		}), nil
	})
}
