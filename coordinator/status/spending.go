package status

import (
	"cmp"

	"github.com/muster/muster/coordinator/mission/budget"
)

// Spending is the status of one account of the budget tree.
type Spending struct {
	Tokens Amount[int64]   `json:"tokens"`
	USD    Amount[float64] `json:"usd"`
}

// Amount is an account's totals in one unit.
type Amount[N int64 | float64] struct {
	// Budget is zero if there is no limit.
	Budget N `json:"budget"`
	Used   N `json:"used"`
	// Reserved is the maximum cost of the model calls in flight.
	Reserved N `json:"reserved"`
}

// DescribeSpending returns the status of account.
func DescribeSpending(account budget.Account) Spending {
	tokenBudget := account.Cap.Tokens
	if account.Used.Money == 0 {
		tokenBudget = cmp.Or(tokenBudget, account.UnpricedTokens)
	}
	return Spending{
		Tokens: Amount[int64]{Budget: tokenBudget, Used: account.Used.Tokens, Reserved: account.Reserved.Tokens},
		USD:    Amount[float64]{Budget: account.Cap.Money.USD(), Used: account.Used.Money.USD(), Reserved: account.Reserved.Money.USD()},
	}
}
