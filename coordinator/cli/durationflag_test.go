package cli

import (
	"strings"
	"testing"
	"time"
)

func TestDurationFlagsAcceptMissionFileSyntax(t *testing.T) {
	for command, flag := range map[string]string{"gc": "older-than", "tell": "ttl", "pr": "interval", "worker": "drain", "planner": "drain", "serve": "drain"} {
		cmd, _, err := newRootCommand().Find([]string{command})
		if err != nil {
			t.Fatal(err)
		}
		for text, expected := range map[string]time.Duration{"7d": 7 * 24 * time.Hour, "2 Hours": 2 * time.Hour, "100ms": 100 * time.Millisecond} {
			err := cmd.Flags().Set(flag, text)
			actual, _ := cmd.Flags().GetDuration(flag)
			if err != nil || actual != expected {
				t.Errorf("%s --%s %s is %v with error %v, expected %v", command, flag, text, actual, err, expected)
			}
		}
		if err := cmd.Flags().Set(flag, "7"); err == nil || !strings.Contains(err.Error(), "not a duration") {
			t.Errorf("%s --%s 7 returned %v, expected a syntax error", command, flag, err)
		}
	}
}
