package submission

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/muster/muster/shared/spec"
)

// minTaskCost is the approximate cost of a small task with the built-in agent.
var minTaskCost = spec.Budget{Tokens: 30_000, USD: 0.05}

// externalAgentCostFactor accounts for an external agent's own prompt and tools, which enlarge each model call.
const externalAgentCostFactor = 4

// checkBudget adds a note if the budget is below the cost that the tasks would have if all were small.
func (d *Draft) checkBudget() {
	settings := d.Config.Settings
	var weight int64
	for _, task := range slices.Concat(d.Tasks, make([]spec.Task, len(d.Planners))) {
		agent := cmp.Or(task.Agent, settings.Agent, spec.BuiltinAgent)
		_, isACP := spec.ParseACPCommand(agent)
		switch {
		case !task.UsesModel(), isACP && settings.Unmetered:
		case agent == spec.BuiltinAgent:
			weight++
		default:
			weight += externalAgentCostFactor
		}
	}
	const warning = "The budget looks too small: the work is likely to need over %s. " +
		"When it is exhausted the tasks wait, and `muster budget --add` continues them."
	budget := cmp.Or(settings.Budget, spec.Budget{USD: spec.DefaultDollars})
	minTokens := weight * minTaskCost.Tokens
	minUSD := float64(weight) * minTaskCost.USD
	switch {
	case budget.Tokens > 0 && budget.Tokens < minTokens:
		d.addNotef(warning, fmt.Sprint(minTokens, " tokens"))
	case budget.USD > 0 && budget.USD < minUSD:
		d.addNotef(warning, fmt.Sprintf("$%.2f", minUSD))
	}
}
