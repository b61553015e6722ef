package mission

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
)

// The files in testdata/events have one stored record on each line, and never change. format1, format2 and
// format3 hold the logs of the fixtures in e2e/testdata. shapes has one event for each combination of a type
// and a set of fields that the state machine emits.
func TestStoredRecordsRoundTrip(t *testing.T) {
	for _, name := range []string{"format1", "format2", "format3", "shapes"} {
		for _, expected := range readGoldenRecords(t, name) {
			events, err := DecodeRecord(expected)
			if err != nil {
				t.Fatalf("%s: decode %s: %v", name, expected, err)
			}
			actual, err := EncodeRecord(events)
			if name == "format1" && events[0].Seq == 1 { // format 1 ordered the keys of "charter" differently
				actual = sortKeys(t, actual)
				expected = sortKeys(t, expected)
			}
			if err != nil || !bytes.Equal(actual, expected) {
				t.Errorf("%s: error %v\nactual   %s\nexpected %s", name, err, actual, expected)
			}
		}
	}
}

func readGoldenRecords(t testing.TB, name string) [][]byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", "events", name+".jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	return bytes.Split(bytes.TrimSpace(content), []byte("\n"))
}

// sortKeys returns the same JSON value with the keys of every object in alphabetical order.
func sortKeys(t *testing.T, data []byte) []byte {
	t.Helper()
	var value any
	if err := json.Unmarshal(data, &value); err != nil {
		t.Fatal(err)
	}
	sorted, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return sorted
}
