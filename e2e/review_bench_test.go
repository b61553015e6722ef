package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/muster/muster/e2e/modelserver"
)

// BenchmarkReviewOverhead runs the same mission with and without reviews, and reports the ratio of the wall times. An
// attempt, a gate run and a review each take stepDuration.
func BenchmarkReviewOverhead(b *testing.B) {
	const stepDuration = 3 * time.Second
	server := modelserver.Start(b, func(r modelserver.Request) modelserver.Reply {
		if r.Turn == 0 {
			time.Sleep(stepDuration)
		}
		return touchTaskFileScript(r)
	})
	server.SetReviewer(func(r modelserver.Request) modelserver.Reply {
		time.Sleep(stepDuration)
		return modelserver.Approve(r)
	})
	for _, taskCount := range []int{1, 16} {
		b.Run(fmt.Sprint("tasks=", taskCount), func(b *testing.B) {
			mission := fmt.Sprintf("gate: sleep %g\ntasks:\n%s", stepDuration.Seconds(), formatAgentTasks(taskCount))
			runUnreviewed := newTimedMission(b, server, "review: none\n"+mission, "")
			runReviewed := newTimedMission(b, server, "review: auto\n"+mission, "")
			var unreviewed, reviewed time.Duration
			for b.Loop() {
				wallTime, _ := runUnreviewed()
				unreviewed += wallTime
				wallTime, _ = runReviewed()
				reviewed += wallTime
			}
			b.ReportMetric(unreviewed.Seconds()/float64(b.N), "s-unreviewed")
			b.ReportMetric(100*(reviewed.Seconds()/unreviewed.Seconds()-1), "%-added")
		})
	}
}
