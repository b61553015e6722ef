package status

import "github.com/muster/muster/shared/job"

// DailyBudget is the status of the cap over all missions.
type DailyBudget struct {
	// Spending covers the last 24 hours. It is nil if there is no cap.
	Spending *Spending `json:"daily_budget"`
}

// DescribeDailyWait returns the WaitingFor text of a mission that waits for the daily budget.
func DescribeDailyWait(wait job.Wait) string {
	if wait.Until.IsZero() {
		return wait.Reason
	}
	return wait.Reason + ", until " + wait.Until.Local().Format("2006-01-02 15:04")
}
