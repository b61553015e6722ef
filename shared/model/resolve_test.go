package model

import (
	"slices"
	"strings"
	"testing"

	ms "github.com/muster/muster/e2e/modelserver"
)

func newGetenv(variables ...string) func(string) string {
	return func(name string) string {
		for _, variable := range variables {
			if value, ok := strings.CutPrefix(variable, name+"="); ok {
				return value
			}
		}
		return ""
	}
}

func TestResolve(t *testing.T) {
	for _, c := range []struct {
		variables      []string
		name, expected string
	}{
		{nil, "auto", "set ANTHROPIC_API_KEY or OPENAI_API_KEY"},
		{[]string{openAIKey}, "anthropic/x", "ANTHROPIC_API_KEY is not set"},
		{[]string{"OPENAI_BASE_URL=https://eu.api.openai.com/v1"}, "openai/x", "OPENAI_API_KEY is not set"},
		{[]string{"OPENAI_BASE_URL=localhost:11434"}, "auto", "OPENAI_BASE_URL must be an http or https URL"},
		{[]string{anthropicKey, "ANTHROPIC_CUSTOM_HEADERS=X-Team a", openAIKey}, "auto", "ANTHROPIC_CUSTOM_HEADERS has a line without a colon"},
		{[]string{openAIKey, "OPENAI_CUSTOM_HEADERS=X Team: a"}, "auto", "OPENAI_CUSTOM_HEADERS has a character"},
		{[]string{"CLAUDE_CODE_USE_BEDROCK=1", openAIKey}, "auto", "set AWS_REGION"},
		{[]string{"CLAUDE_CODE_USE_VERTEX=true"}, "auto", "set ANTHROPIC_VERTEX_PROJECT_ID"},
		{[]string{"CLAUDE_CODE_USE_FOUNDRY=1"}, "auto", "set ANTHROPIC_FOUNDRY_RESOURCE"},
		{[]string{"CLAUDE_CODE_USE_BEDROCK=0", anthropicKey}, "auto", "anthropic/claude-sonnet-5-6"},
		{[]string{anthropicKey, "MUSTER_MODELS_FILE=/absent/models.yaml"}, "auto", "/absent/models.yaml"},
		{[]string{anthropicKey}, "claude", "write anthropic/MODEL"},
		{[]string{anthropicKey}, "anthropic/", "write anthropic/MODEL"},
		{[]string{anthropicKey, openAIKey}, "auto", "anthropic/claude-"},
		{[]string{openAIKey}, "auto", "openai/gpt-"},
		{[]string{"OPENAI_BASE_URL=http://local.test/v1"}, "openai/org/coder:7b", "openai/org/coder:7b"},
	} {
		m, err := FromEnv(newGetenv(c.variables...)).ResolveModel(c.name)
		actual := m.Name()
		if err != nil {
			actual = err.Error()
		}
		if !strings.Contains(actual, c.expected) || err == nil && c.name == "auto" && !m.HasPrice() {
			t.Errorf("%q with %q: got %q, expected %q", c.name, c.variables, actual, c.expected)
		}
	}
}

func TestAutoAsksACompatibleServer(t *testing.T) {
	if m, err := FromEnv(ms.Start(t, nil).Getenv(OpenAI)).ResolveModel("auto"); err != nil || m.ID != ms.Model || m.HasPrice() {
		t.Errorf("got %+v, %v", m, err)
	}
	_, err := newLocalServer(t, map[string]string{"/v1/models": `{"data":[{"id":"a"},{"id":"b"}]}`}).providers.ResolveModel("auto")
	if err == nil || !strings.Contains(err.Error(), `["a" "b"]: name a model as openai/MODEL`) {
		t.Errorf("got %v", err)
	}
}

func TestListAvailableAndListSecrets(t *testing.T) {
	p := FromEnv(newGetenv("ANTHROPIC_API_KEY="+ms.Key+"\n", "OPENAI_BASE_URL=http://local.test/v1", "OPENAI_API_KEY=none"))
	if !slices.Equal(p.ListAvailable(), []string{Anthropic, OpenAI}) || !slices.Equal(p.ListSecrets(), []string{ms.Key}) {
		t.Errorf("available %q, secrets %q", p.ListAvailable(), p.ListSecrets())
	}
	if actual := FromEnv(newGetenv("ANTHROPIC_BASE_URL=http://local.test")).ListAvailable(); actual != nil {
		t.Errorf("available %q with no key", actual)
	}
}
