package job

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
)

// reencode decodes a message as a T, and returns the JSON of that value.
func reencode[T any](data []byte) ([]byte, error) {
	var message T
	if err := json.Unmarshal(data, &message); err != nil {
		return nil, err
	}
	return json.Marshal(message)
}

// Each line of testdata/wire.txt is a message name and its JSON. The file changes only with the protocol version.
func TestWireMessagesRoundTrip(t *testing.T) {
	codecs := map[string]func([]byte) ([]byte, error){
		"offer":            reencode[Offer],
		"claim":            reencode[Claim],
		"assignment":       reencode[Assignment],
		"heartbeat":        reencode[Heartbeat],
		"result":           reencode[Result],
		"reserve":          reencode[ReserveRequest],
		"reserve-response": reencode[ReserveResponse],
		"usage":            reencode[Usage],
		"proposal":         reencode[Proposal],
		"lesson":           reencode[LessonRequest],
		"pack":             reencode[PackRequest],
		"pack-response":    reencode[PackResponse],
		"send":             reencode[SendMessageRequest],
		"inbox":            reencode[InboxRequest],
		"inbox-response":   reencode[InboxPage],
		"copies":           reencode[CopiedFiles],
	}
	golden, err := os.ReadFile("testdata/wire.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(golden)) {
		name, expected, _ := strings.Cut(strings.TrimSpace(line), " ")
		actual, err := codecs[name]([]byte(expected))
		if err != nil || string(actual) != expected {
			t.Errorf("%s: error %v\nactual   %s\nexpected %s", name, err, actual, expected)
		}
	}
}
