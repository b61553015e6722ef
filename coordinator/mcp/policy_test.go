package mcp

import (
	"errors"
	"strings"
	"testing"

	"github.com/muster/muster/coordinator"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
	"github.com/muster/muster/shared/spec/loader"
)

func loadMission(t *testing.T, defaults, file string) *spec.Mission {
	t.Helper()
	m, err := loader.Load(loader.File{Data: []byte(defaults)}, loader.File{Data: []byte(file)}, loader.Flags{Goal: "A goal"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func newSubmission(m *spec.Mission) *coordinator.Submission {
	target := mission.Target{Branch: "muster/id", Settings: m.Settings}
	if m.Branch != "" {
		target.Branch = m.Branch
	}
	if m.Repos != nil {
		target.Name = "other"
	}
	return &coordinator.Submission{Config: mission.Config{Target: target}, Planners: []string{""}, Tasks: m.Tasks}
}

func TestPolicyRejectsSettingsThatNeedAFlag(t *testing.T) {
	const strict = "{budget: {tokens: 1M}, allow: [src/, docs/], env: [GOFLAGS], copy: [.env], gate: make, require_approval: [plan]}"
	for _, c := range []struct{ defaults, file, flag string }{
		{"", "", ""},
		{"", "{budget: {usd: 20}, gate: none, allow: [src/], require_approval: [deletions, protected, tests, artifacts, plan], branch: muster/x}", ""},
		{"", "budget: {usd: 20.01}", "--allow-spend"},
		{"", "budget: {usd: 1, tokens: 11M}", "--allow-spend"},
		{"", "unmetered: true", "--allow-spend"},
		{"", "require_approval: [deletions]", "--allow-approve"},
		{"", "secret_fixtures: [testdata]", "--allow-approve"},
		{"", "protect: []", "--allow-approve"},
		{"", "branch: release", "--allow-approve"},
		{"", "env: [ANTHROPIC_API_KEY]", "--allow-secrets"},
		{"", "copy: [.env]", "--allow-secrets"},
		{"", "network: [example.com]", "--allow-secrets"},
		{"network: [example.com]", "network: open", "--allow-secrets"},
		{"network: [example.com]", "network: []", ""},
		{"network: ['*.example.com']", "", ""},
		{"", "repos: {other: {path: ../other}}", "--allow-secrets"},
		{strict, "", ""},
		{strict, "{budget: {tokens: 500k, usd: 100}, allow: [src/], env: [], copy: []}", ""},
		{strict, "budget: {tokens: 2M}", "--allow-spend"},
		{strict, "allow: ['**']", "--allow-approve"},
		{strict, "gate: none", "--allow-approve"},
		{strict, "tasks: [{task_id: A, run: ls}]", "--allow-approve"},
		{strict, "env: [GOFLAGS, HOME=/]", "--allow-secrets"},
	} {
		defaults := *loadMission(t, c.defaults, "")
		m := loadMission(t, c.defaults, c.file)
		_, err := (&Policy{Defaults: defaults, MaxBudgets: 1}).authorizeSubmission(newSubmission(m))
		if (err == nil) != (c.flag == "") || err != nil && !strings.Contains(err.Error(), c.flag) {
			t.Errorf("%+v: authorizeSubmission returned %v", c, err)
		}
		if _, err := (&Policy{Defaults: defaults, AllowApprove: true, AllowSpend: true, AllowSecrets: true}).authorizeSubmission(newSubmission(m)); err != nil {
			t.Errorf("%+v, with all permissions: %v", c, err)
		}
	}
}

func TestTokenBudgetKeepsDefaultDollarCap(t *testing.T) {
	s := newSubmission(loadMission(t, "", "budget: {tokens: 9M}"))
	if _, err := (&Policy{MaxBudgets: 1}).authorizeSubmission(s); err != nil || s.Config.Settings.Budget.USD != spec.DefaultDollars {
		t.Errorf("the budget is %+v and the error %v, expected the default dollar cap", s.Config.Settings.Budget, err)
	}
}

func TestRepeatedSubmissionsExhaustMaxBudgets(t *testing.T) {
	p := &Policy{MaxBudgets: 2}
	refund, _ := p.authorizeSubmission(newSubmission(loadMission(t, "", "")))
	refund(job.Refusef("it never started"))
	refund, _ = p.authorizeSubmission(newSubmission(loadMission(t, "", "")))
	refund(errors.New("it may have started"))
	for i := range 11 {
		if _, err := p.authorizeSubmission(newSubmission(loadMission(t, "", "budget: {usd: 2}"))); (err == nil) != (i < 10) {
			t.Errorf("mission %d: %v", i, err)
		}
	}
	commands := newSubmission(loadMission(t, "", "tasks: [{task_id: A, run: ls}]"))
	commands.Planners = nil
	if _, err := p.authorizeSubmission(commands); err != nil {
		t.Errorf("a mission that calls no model: %v", err)
	}
}
