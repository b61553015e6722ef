package cli

import (
	"context"

	"github.com/muster/muster/coordinator/session"
	"github.com/muster/muster/coordinator/status"
)

// showDailyAmount is the value of --daily that changes nothing.
const showDailyAmount = "show"

// runDailyBudget sets the daily budget to amount, unless that is showDailyAmount, and prints it.
func (a *app) runDailyBudget(ctx context.Context, s *session.Session, amount string) error {
	if amount != showDailyAmount {
		if err := s.SetDailyBudget(ctx, amount); err != nil {
			return err
		}
	}
	spending, err := s.GetDailyBudget(ctx)
	if err != nil {
		return err
	}
	return printResult(a, status.DailyBudget{Spending: spending}, func(w *textWriter) { writeDailyBudget(w, spending) })
}

func writeDailyBudget(w *textWriter, spending *status.Spending) {
	if spending == nil {
		w.writeLinef("There is no daily budget.")
		return
	}
	w.writeLinef("Daily budget: %s.", formatDailyBudget(*spending))
}

func formatDailyBudget(spending status.Spending) string {
	text := formatLimits(spending) + " for all missions; in the last 24 hours they used " + formatSpending(spending)
	if spending.Tokens.Reserved > 0 {
		text += ", and calls in flight reserve " + status.FormatCost(spending.Tokens.Reserved, spending.USD.Reserved)
	}
	return text
}
