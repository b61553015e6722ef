package submission

import (
	"fmt"
	"slices"
	"strings"

	"github.com/muster/muster/coordinator/status"
	"github.com/muster/muster/shared/allowlist"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
	"github.com/muster/muster/shared/spec/loader"
)

// credentialVariables are the provider credentials that .muster.yaml must not expose to commands.
var credentialVariables = []string{
	"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS", "ANTHROPIC_FOUNDRY_API_KEY", "AWS_BEARER_TOKEN_BEDROCK", "CLAUDE_CODE_OAUTH_TOKEN",
	"OPENAI_API_KEY", "OPENAI_CUSTOM_HEADERS", "AZURE_OPENAI_API_KEY", "OPENROUTER_API_KEY", "GEMINI_API_KEY",
}

// invalidDefaultsError reports that the policy could not be checked, because .muster.yaml is invalid.
type invalidDefaultsError struct{ cause error }

func (e *invalidDefaultsError) Error() string { return e.cause.Error() }

// checkDefaultsPolicy enforces the security policy for .muster.yaml. The file arrives with every clone, so it
// is less trusted than the user's mission file. It returns an error for a forbidden setting, and a note for each
// permitted setting that affects what commands can access or spend.
func checkDefaultsPolicy(file loader.File) (notes []string, err error) {
	if file.Data == nil {
		return nil, nil
	}
	// A non-nil list of existing tasks turns off the checks that depend on the mission, such as whether the agent
	// can plan. Defaults that fail only those checks are valid for some missions, so the policy must apply to them.
	defaults, err := loader.Load(file, loader.File{}, placeholderFlags, []spec.Task{})
	if err != nil {
		return nil, &invalidDefaultsError{cause: err}
	}
	if err := rejectForbiddenSettings(file.Name, defaults); err != nil {
		return nil, err
	}
	return describeSensitiveSettings(file.Name, defaults), nil
}

func rejectForbiddenSettings(fileName string, defaults *spec.Mission) error {
	if defaults.Unmetered {
		return job.Refusef("%s cannot set unmetered: put that in your mission file", fileName)
	}
	if len(defaults.Repos) > 0 {
		return job.Refusef("%s cannot set repos: put that in your mission file", fileName)
	}
	for _, name := range defaults.Env {
		if slices.Contains(credentialVariables, name) || strings.HasPrefix(name, "MUSTER_") {
			return job.Refusef("%s cannot pass %s to commands: if that is intended, set it in your mission file", fileName, name)
		}
	}
	return nil
}

func describeSensitiveSettings(fileName string, defaults *spec.Mission) []string {
	var notes []string
	addNote := func(text string) { notes = append(notes, fmt.Sprintf("%s (%s).", text, fileName)) }
	if len(defaults.Copy) > 0 {
		addNote("By default here, workspaces get a copy of your " + strings.Join(defaults.Copy, ", "))
	}
	if slices.Contains(defaults.Network, allowlist.Open) {
		addNote("By default here, commands can connect to every host, and to every port of the worker's loopback")
	} else if len(defaults.Network) > 0 {
		addNote("By default here, commands can connect to " + strings.Join(defaults.Network, ", "))
	}
	var inheritedVariables []string
	for _, entry := range defaults.Env {
		if !strings.Contains(entry, "=") { // NAME=VALUE exposes nothing of the user's environment
			inheritedVariables = append(inheritedVariables, entry)
		}
	}
	if len(inheritedVariables) > 0 {
		addNote("By default here, commands see your " + strings.Join(inheritedVariables, ", "))
	}
	if defaults.Review == spec.NoReview {
		addNote("By default here, neither changes nor the goal are reviewed")
	} else if defaults.Review != "" && defaults.Review != spec.AutoModel {
		addNote("By default here, the reviewer is " + defaults.Review)
	}
	if budget := defaults.Budget; budget != (spec.Budget{}) {
		addNote("The default budget here is " + status.FormatLimits(budget.Tokens, budget.USD))
	}
	return notes
}
