package sandbox

import (
	"slices"
	"testing"
)

func TestMissionOptionsFollowThoseOfTheSandbox(t *testing.T) {
	t.Setenv("MAVEN_OPTS", "")
	env := BuildEnvironment(Paths{}, []string{"MAVEN_OPTS=-Duser.home=/home"}, []string{"MAVEN_OPTS=-Xmx1g"})
	if expected := "MAVEN_OPTS=-Duser.home=/home -Xmx1g"; !slices.Contains(env, expected) {
		t.Errorf("the environment lacks %q: %q", expected, env)
	}
}
