package mission

import (
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	quickjson "github.com/segmentio/encoding/json"
)

// A record is the events that are stored atomically, as a JSON array of StoredEvent.

// ErrNewerFormat means that a record is intact, but written by a later release.
var ErrNewerFormat = errors.New("the record is in a newer format")

// EncodeRecord returns the record that stores events.
func EncodeRecord(events []Event) ([]byte, error) {
	stored := make([]StoredEvent, len(events))
	for i := range events {
		stored[i] = events[i].ToStored()
	}
	return json.Marshal(stored)
}

// DecodeRecord returns a record's events without applying them.
func DecodeRecord(record []byte) ([]Event, error) {
	events, err := decodeEvents(record)
	var version int
	if len(events) > 0 {
		version = events[0].FormatVersion
	} else {
		version = readFormatVersion(record)
	}
	if version > FormatVersion {
		return nil, fmt.Errorf("%w: %w", ErrNewerFormat, newFormatError(version))
	}
	return events, err
}

// IsDiscontinuous reports whether a record in a readable format is corrupt, or does not start right after event lastSeq.
func IsDiscontinuous(record []byte, lastSeq int64) bool {
	events, err := DecodeRecord(record)
	return !errors.Is(err, ErrNewerFormat) && (len(events) == 0 || events[0].Seq != lastSeq+1)
}

// decodeBuffers holds *[]StoredEvent values whose elements are all zero. Decoding dominates the time of
// a replay, and a StoredEvent is several times the size of an Event.
var decodeBuffers = sync.Pool{New: func() any { return new([]StoredEvent) }}

func decodeEvents(record []byte) ([]Event, error) {
	buffer := decodeBuffers.Get().(*[]StoredEvent)
	if err := quickjson.Unmarshal(record, buffer); err != nil {
		return nil, err // buffer may hold part of an element beyond its length, so it is not reused
	}
	events := make([]Event, len(*buffer))
	for i := range events {
		events[i] = (*buffer)[i].ToEvent()
	}
	clear(*buffer)
	decodeBuffers.Put(buffer)
	return events, nil
}

// readFormatVersion reads the version of a record that may not match this release's types.
func readFormatVersion(record []byte) int {
	var first [1]struct {
		Version int `json:"v"`
	}
	_ = json.Unmarshal(record, &first) // the version of a corrupt record is 0
	return first[0].Version
}

func newFormatError(version int) error {
	return fmt.Errorf("the mission is stored in format %d, and this Muster reads up to %d: upgrade Muster", version, FormatVersion)
}
