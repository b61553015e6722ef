package jobrunner

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/muster/muster/shared/bus"
)

// partStore holds the parts of one job's progress, and counts the bytes that it was sent.
type partStore struct {
	parts     map[int][]byte
	sentBytes int
}

func (s *partStore) putPart(index int, data []byte) error {
	s.parts[index] = data
	s.sentBytes += len(data)
	return nil
}

func (s *partStore) getPart(index int) ([]byte, error) {
	if s.parts[index] == nil {
		return nil, bus.ErrNotFound
	}
	return s.parts[index], nil
}

func (s *partStore) expectProgress(t *testing.T, expected Progress) {
	t.Helper()
	if actual, err := joinParts(s.getPart); err != nil || !reflect.DeepEqual(actual, expected) {
		t.Fatalf("loaded %.100q, %v; expected %.100q", actual, err, expected)
	}
}

func TestSaveSendsOnlyWhatIsNew(t *testing.T) {
	store := &partStore{parts: map[int][]byte{}}
	var writer progressWriter
	var progress Progress
	messages := ""
	for turn := range 100 {
		messages += fmt.Sprintf(`{"text":"%5000d"},`, turn)
		progress = Progress{Conversation: []byte(`{"messages":[` + messages + `]}`), Edits: bytes.Repeat([]byte("e"), 50_000)}
		if err := writer.writeProgress(progress, store.putPart); err != nil {
			t.Fatal(err)
		}
	}
	store.expectProgress(t, progress)
	if limit := progress.getSize() * 3 / 2; store.sentBytes > limit { // base64 adds a third
		t.Errorf("sent %d bytes, expected at most %d", store.sentBytes, limit)
	}
}

func TestLatestSaveIsLoadedAfterRewritesAndFailedWrites(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	store := &partStore{parts: map[int][]byte{}}
	var writer progressWriter
	text := "a"
	for turn := range 2*maxProgressParts + 50 {
		start := random.IntN(len(text))
		text = text[:start] + strings.Repeat("ab"[turn%2:], 1+random.IntN(4)) + text[min(start+random.IntN(6), len(text)):]
		progress := Progress{Conversation: []byte(text), MessageState: fmt.Append(nil, turn)}
		if turn%3 == 0 {
			progress.Edits = []byte(text[start:])
		}
		_ = writer.writeProgress(progress, func(index int, data []byte) error {
			err := store.putPart(index, data)
			if random.IntN(10) == 0 {
				err = errors.New("the acknowledgement was lost")
			}
			return err
		})
		store.expectProgress(t, progress)
	}
	if writer.generation < 3 || len(store.parts) > maxProgressParts {
		t.Errorf("%d generations left %d parts", writer.generation, len(store.parts))
	}
}

func TestProgressOfFormat2IsLoaded(t *testing.T) {
	store := &partStore{parts: map[int][]byte{0: []byte(`{"conversation":"YQ==","edits":"Yg==","talk":{}}`)}}
	store.expectProgress(t, Progress{Conversation: []byte("a"), Edits: []byte("b"), MessageState: []byte("{}")})
}
