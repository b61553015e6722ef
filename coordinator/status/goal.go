package status

import (
	"fmt"

	"github.com/muster/muster/coordinator/mission"
)

// GoalVerdict says whether a mission's goal is met. It is empty while that is unknown, and if nothing checks the goal.
type GoalVerdict string

// The verdicts.
const (
	GoalMet   GoalVerdict = "met"
	GoalUnmet GoalVerdict = "unmet"
	// GoalUnverified means that the goal was met, and that a rollback has since reverted some of that work.
	GoalUnverified GoalVerdict = "unverified"
)

// GoalReviewLogID is the name under which the logs command shows the reviews of the goal.
const GoalReviewLogID = "goal-review"

func describeGoalVerdict(m *mission.Mission) GoalVerdict {
	switch {
	case m.Goal == "" || m.PlanOnly:
		return ""
	case m.IsGoalUnverified():
		return GoalUnverified
	case m.IsGoalUnmet():
		return GoalUnmet
	case m.State == mission.StateSucceeded && (m.HasGoalReview() || m.Until.HasPassed()):
		return GoalMet
	}
	return ""
}

// describeGoalReviewWait returns the WaitingFor text of a mission that awaits the review of its goal.
func (w *waitDescriber) describeGoalReviewWait() string {
	m := w.mission
	const reason = "the review of the goal"
	switch j := m.GetGoalReviewJob(); {
	case m.PendingAction() != nil:
		return DescribePendingAction(m.PendingAction())
	case j != nil && j.Wait.Reason != "":
		return reason + ", which waits for " + DescribeJobWait(j.Wait)
	case j == nil && m.State == mission.StatePaused:
		return reason + ", which starts when the mission is resumed"
	case j == nil && w.hasWorker != nil && !w.hasWorker(m.GetGoalReviewClass()):
		agent, model := m.SelectGoalReviewer()
		return fmt.Sprintf("%s, but no worker has the agent %s and a key for the model %s", reason, agent, model)
	}
	return reason
}
