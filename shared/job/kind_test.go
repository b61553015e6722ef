package job

import (
	"encoding/json"
	"fmt"
	"testing"
)

func decodeAssignment(t *testing.T, kind Kind) *Assignment {
	t.Helper()
	var assignment Assignment
	if err := json.Unmarshal(fmt.Appendf(nil, `{"kind":%q}`, kind), &assignment); err != nil {
		t.Fatal(err)
	}
	return &assignment
}

func TestEveryKindHasTraitsAndAPayload(t *testing.T) {
	if len(kindTraits) != len(Kinds) {
		t.Errorf("kindTraits has %d entries, expected one for each of %v", len(kindTraits), Kinds)
	}
	for _, kind := range Kinds {
		assignment := decodeAssignment(t, kind)
		if assignment.Payload == nil {
			t.Errorf("kind %s has no case in decodePayload", kind)
		}
		if kind.ExecutesTask() && assignment.TaskInput() == nil {
			t.Errorf("kind %s executes a task, but its payload has no TaskInput", kind)
		}
	}
}

func TestUnknownKindIsNotAnAttempt(t *testing.T) {
	assignment := decodeAssignment(t, "future")
	if assignment.Payload != nil || assignment.TaskInput() != nil || assignment.Kind.CountsAsAttempt() || assignment.Kind.ExecutesTask() {
		t.Errorf("an unknown kind decodes to %+v, expected no payload and no traits", assignment)
	}
}
