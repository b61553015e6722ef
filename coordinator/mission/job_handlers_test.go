package mission

import (
	"strings"
	"testing"

	"github.com/muster/muster/shared/job"
)

func TestEveryJobKindHasAHandler(t *testing.T) {
	for _, kind := range job.Kinds {
		if _, actual := getJobHandler(kind).(taskJobHandler); actual != kind.ExecutesTask() {
			t.Errorf("the handler of %s implements taskJobHandler: %t, expected %t", kind, actual, kind.ExecutesTask())
		}
	}
}

func TestUnknownJobKindIsNotReplayedAsAnAttempt(t *testing.T) {
	record := `[{"v":3,"seq":1,"type":"mission.created","charter":{"id":"m"}},
		{"v":3,"seq":2,"type":"job.started","attempt_id":1,"job":{"kind":"future"}}]`
	_, err := new(Mission).Replay([]byte(record), nil)
	if err == nil || !strings.Contains(err.Error(), `unknown job kind "future"`) {
		t.Errorf("Replay returned %v, expected an error that names the kind", err)
	}
}
