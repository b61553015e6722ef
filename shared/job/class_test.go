package job

import (
	"regexp"
	"slices"
	"testing"
)

func TestAgentClassesCoverEachProviderAndAuto(t *testing.T) {
	actual := AgentClasses(KindPlan, "builtin", []string{"openai"})
	expected := []WorkerClass{AgentClass(KindPlan, "builtin", "openai/any-model"), "plan-builtin-auto"}
	if !slices.Equal(actual, expected) || actual[0] != "plan-builtin-openai" {
		t.Errorf("AgentClasses = %v, expected %v", actual, expected)
	}
	if actual := AgentClasses(KindPlan, "builtin", nil); len(actual) > 0 {
		t.Errorf("AgentClasses without providers = %v, expected none", actual)
	}
}

func TestACPClassIsSubjectSafeAndIgnoresArguments(t *testing.T) {
	class := AgentClass(KindAttempt, "acp:my.agent --verbose", "auto")
	if !regexp.MustCompile(`^attempt-acp-[0-9a-f]{12}-auto$`).MatchString(string(class)) {
		t.Errorf("the class is %q, expected a hash in place of the program name", class)
	}
	if other := AgentClass(KindAttempt, "acp:my.agent", "auto"); other != class {
		t.Errorf("the class without arguments is %q, expected %q", other, class)
	}
}
