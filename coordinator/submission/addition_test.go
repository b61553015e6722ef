package submission

import (
	"testing"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/spec"
)

func TestFindConflictingKey(t *testing.T) {
	repo := &mission.Repo{}
	repo.Settings.Gate = "make test"
	m := &mission.Mission{Repos: []*mission.Repo{repo}}
	for _, testCase := range []struct {
		addition spec.Mission
		expected string
	}{
		{spec.Mission{}, ""},
		{spec.Mission{Settings: spec.Settings{Gate: "make test"}}, ""},
		{spec.Mission{Settings: spec.Settings{Gate: "true"}}, "gate"},
		{spec.Mission{Repos: map[string]spec.Repo{"unknown": {}}}, "repos"},
	} {
		if actual := findConflictingKey(testCase.addition, m); actual != testCase.expected {
			t.Errorf("addition %+v: conflicting key %q, expected %q", testCase.addition, actual, testCase.expected)
		}
	}
}
