package mission

import (
	"strings"
	"testing"
)

func TestNewerFormatIsRefused(t *testing.T) {
	_, err := new(Mission).Replay([]byte(`[{"v": 99, "seq": 1, "mission_id": "m", "time": "2030-01-01T00:00:00Z", "charter": 7}]`), nil)
	if err == nil || !strings.Contains(err.Error(), "upgrade Muster") {
		t.Errorf("Replay returned %v, expected an error that says to upgrade", err)
	}
}
