package mcp

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/muster/muster/coordinator"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

// Policy holds the caller's permissions. A mission's settings may not achieve what a forbidden command would.
type Policy struct {
	// AllowApprove permits approvals, AllowSpend higher budgets, and AllowSecrets passing variables and files to commands.
	AllowApprove, AllowSpend, AllowSecrets bool
	// Defaults are the repository's as of the server's start, because the caller can edit their file.
	Defaults spec.Mission
	// MaxBudgets limits the total budget of all missions, in multiples of the default budget, unless AllowSpend is set.
	MaxBudgets float64

	mu               sync.Mutex
	allocatedBudgets float64
}

// authorizeSubmission checks a mission against the policy, and allocates its budget. If the submission then fails,
// the caller passes the error to refund.
func (p *Policy) authorizeSubmission(s *coordinator.Submission) (refund func(error), err error) {
	var violations []string
	requireFlag := func(flag string, isSet bool, reasons []string) {
		if !isSet && len(reasons) > 0 {
			violations = append(violations, fmt.Sprintf("%s (this needs muster mcp %s)", strings.Join(reasons, "; "), flag))
		}
	}
	requireFlag("--allow-approve", p.AllowApprove, p.listRelaxedChecks(s))
	requireFlag("--allow-secrets", p.AllowSecrets, p.listExposures(s))
	fraction := 0.0
	if !p.AllowSpend {
		fraction = p.normalizeBudget(&s.Config.Settings.Budget)
		requireFlag("--allow-spend", false, listTrueKeys(map[string]bool{
			"budget is over the repository's default": fraction > 1,
			"unmetered lifts the budget":              s.Config.Settings.Unmetered,
		}))
	}
	if violations != nil {
		return nil, job.Refusef("the mission exceeds this server's permissions: %s. Remove those settings, or ask the user", strings.Join(violations, "; "))
	}
	if len(s.Planners) == 0 && !slices.ContainsFunc(s.Tasks, spec.Task.UsesModel) {
		fraction = 0 // no model is called
	}
	return p.allocateBudget(fraction)
}

// allocateBudget counts budgets and not spending, because a retry can spend the rest of a budget at any time.
func (p *Policy) allocateBudget(fraction float64) (refund func(error), err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	const epsilon = 1e-9
	if p.allocatedBudgets+fraction > p.MaxBudgets+epsilon {
		return nil, job.Refusef("this server may allocate %g default budgets in total, and has %.2f left: give the mission a smaller budget, "+
			"retry an earlier one, or ask the user to start the server again", p.MaxBudgets, max(p.MaxBudgets-p.allocatedBudgets, 0))
	}
	p.allocatedBudgets += fraction
	return func(err error) {
		p.mu.Lock()
		defer p.mu.Unlock()
		if errors.As(err, new(*job.RefusedError)) { // after any other error, the mission may have started
			p.allocatedBudgets -= fraction
		}
	}, nil
}

// normalizeBudget fills in the caps that b lacks from the default budget, and returns b as a fraction of that default.
func (p *Policy) normalizeBudget(b *spec.Budget) float64 {
	if *b == (spec.Budget{}) && p.Defaults.Budget == *b {
		return 1
	}
	defaultBudget := cmp.Or(p.Defaults.Budget, spec.Budget{USD: spec.DefaultDollars})
	b.Tokens = cmp.Or(b.Tokens, defaultBudget.Tokens)
	b.USD = cmp.Or(b.USD, defaultBudget.USD)
	fraction := float64(b.Tokens) / float64(cmp.Or(defaultBudget.Tokens, mission.DefaultTokens))
	if defaultBudget.USD > 0 {
		fraction = max(fraction, b.USD/defaultBudget.USD)
	}
	return fraction
}

// listRelaxedChecks lists the settings with which a mission would bypass an approval or the repository's gate.
func (p *Policy) listRelaxedChecks(s *coordinator.Submission) []string {
	requested := s.Config.Settings.WithDefaults()
	defaults := p.Defaults.WithDefaults()
	return listTrueKeys(map[string]bool{
		"require_approval leaves out some of the repository's":   !isSubset(defaults.RequireApproval, requested.RequireApproval),
		"protect leaves out some of the repository's":            !isSubset(defaults.Protect, requested.Protect),
		"secret_fixtures lists what the repository's does not":   !isSubset(requested.SecretFixtures, defaults.SecretFixtures),
		"allow lists what the repository's does not":             defaults.Allow != nil && (requested.Allow == nil || !isSubset(requested.Allow, defaults.Allow)),
		"gate or gate_report replaces the repository's":          defaults.Gate != "" && defaults.Gate != spec.NoGate && (requested.Gate != defaults.Gate || requested.GateReport != defaults.GateReport),
		"review replaces the repository's":                       defaults.HasReviews() && requested.Review != defaults.Review,
		"branch does not start with muster/":                     s.Config.Branch != p.Defaults.Branch && !strings.HasPrefix(s.Config.Branch, "muster/"),
		"tasks are a plan that no user approves, so give a goal": len(s.Tasks) > 0 && slices.Contains(defaults.RequireApproval, spec.ApprovePlan),
		"repos sets other repositories' rules":                   s.Config.Name != "",
	})
}

// listExposures lists the settings with which a mission would expose more to commands and models than the defaults do.
func (p *Policy) listExposures(s *coordinator.Submission) []string {
	return listTrueKeys(map[string]bool{
		"env lists what the repository's does not":     !isSubset(s.Config.Settings.Env, p.Defaults.Env),
		"copy lists what the repository's does not":    !isSubset(s.Config.Settings.Copy, p.Defaults.Copy),
		"network lists what the repository's does not": !isSubset(s.Config.Settings.Network, p.Defaults.Network),
		"repos reads other repositories":               s.Config.Name != "",
	})
}

func isSubset[T comparable](subset, superset []T) bool {
	return !slices.ContainsFunc(subset, func(item T) bool { return !slices.Contains(superset, item) })
}

func listTrueKeys(reasons map[string]bool) (list []string) {
	for reason, applies := range reasons {
		if applies {
			list = append(list, reason)
		}
	}
	slices.Sort(list)
	return list
}
