package client

import (
	"context"
	"strings"

	"github.com/muster/muster/coordinator/dailybudget"
	"github.com/muster/muster/coordinator/status"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

// noDailyBudget is the amount that removes the daily budget.
const noDailyBudget = "none"

// GetDailyBudget returns the cap over all missions and the spending of the last 24 hours, or nil if there is no cap.
func (c *Client) GetDailyBudget(ctx context.Context) (*status.Spending, error) {
	account, err := dailybudget.NewStore(c.bus).GetAccount(ctx)
	if err != nil || account.Cap == (job.Cost{}) {
		return nil, err
	}
	return new(status.DescribeSpending(account)), nil
}

// SetDailyBudget replaces the cap over all missions with amount, which is a budget or "none". It needs no coordinator.
func (c *Client) SetDailyBudget(ctx context.Context, amount string) error {
	var limit spec.Budget
	if !strings.EqualFold(strings.TrimSpace(amount), noDailyBudget) {
		var err error
		limit, err = spec.ParseBudget(amount)
		if err != nil {
			return job.Refusef("the daily budget: %v; %s removes it", err, noDailyBudget)
		}
	}
	cost := job.Cost{Tokens: limit.Tokens, Money: job.FromUSD(limit.USD)}
	if limit.USD > 0 {
		cost.Money = max(cost.Money, 1) // zero would mean no cap
	}
	return dailybudget.NewStore(c.bus).SetCap(ctx, cost)
}
