package spec

import "testing"

func TestReviewerNeedsNoOtherCredentialThanAuthorUnlessNamed(t *testing.T) {
	for _, test := range []struct {
		settings                     Settings
		task                         Task
		expectedAgent, expectedModel string
	}{
		{Settings{}, Task{}, BuiltinAgent, AutoModel},
		{Settings{Model: "openai/local"}, Task{}, BuiltinAgent, "openai/local"},
		{Settings{}, Task{Agent: ClaudeAgent, Model: "anthropic/x"}, ClaudeAgent, "anthropic/x"},
		{Settings{Agent: "acp:goose"}, Task{}, "acp:goose", AutoModel},
		{Settings{Agent: ClaudeAgent, Review: "anthropic/y"}, Task{}, ClaudeAgent, "anthropic/y"},
		{Settings{Agent: ClaudeAgent, Review: "openai/y"}, Task{}, BuiltinAgent, "openai/y"},
		{Settings{Agent: "acp:goose", Review: "openai/y"}, Task{}, BuiltinAgent, "openai/y"},
	} {
		settings := test.settings.WithDefaults()
		if agent, model := settings.SelectReviewer(&test.task); agent != test.expectedAgent || model != test.expectedModel {
			t.Errorf("with agent %q and review %q, the reviewer is %s with %s, expected %s with %s",
				settings.Agent, settings.Review, agent, model, test.expectedAgent, test.expectedModel)
		}
	}
}
