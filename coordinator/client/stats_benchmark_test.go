package client

import (
	"encoding/json"
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/stats"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

const tasksPerMission = 5

// BenchmarkPastMissions measures the statistics of 1,000 missions, and loading their history for a new mission.
func BenchmarkPastMissions(b *testing.B) {
	const missionCount = 1000
	ctx := b.Context()
	testBus := openTestBus(b)
	config := mission.Config{Target: mission.Target{Repo: "repo", Base: "base", Settings: spec.Settings{}.WithDefaults()}}
	for n := range int64(missionCount) {
		config.ID = strconv.FormatInt(n%32, 36) + fmt.Sprint(n+missionCount)
		appendSucceededMission(b, testBus, config)
	}
	c := New(testBus)
	b.Run("rebuild", func(b *testing.B) {
		for b.Loop() {
			requireNoError(b, c.RebuildStats(ctx))
		}
	})
	b.Run("stats", func(b *testing.B) {
		for b.Loop() {
			actual, err := c.GetStats(ctx, "repo")
			requireNoError(b, err)
			if actual.Total.Succeeded != tasksPerMission*missionCount {
				b.Fatalf("the totals are %+v, expected %d succeeded tasks", actual.Total, tasksPerMission*missionCount)
			}
		}
	})
	b.Run("start", func(b *testing.B) {
		for b.Loop() {
			_, err := stats.LoadHistory(ctx, testBus, &config)
			requireNoError(b, err)
		}
	})
}

// appendSucceededMission stores the log of a mission whose agent tasks all succeed.
func appendSucceededMission(b *testing.B, testBus *bus.Bus, config mission.Config) {
	var tasks []spec.Task
	for i := range tasksPerMission {
		tasks = append(tasks, spec.Task{ID: fmt.Sprint("T", i), Instructions: []string{fmt.Sprint(config.ID, " ", i)}, AllowEmpty: true})
	}
	machine, err := mission.Create(time.Now(), config, nil, tasks, "pool")
	requireNoError(b, err)
	events := machine.Flush().Events
	for _, t := range tasks {
		assignment := machine.ClaimJob(time.Now(), job.Claim{ID: t.ID, Task: t.ID, Worker: "w"}, mission.ModelSelection{})
		machine.FinishJob(time.Now(), machine.Jobs[assignment.JobID], job.Result{}, nil)
		machine.NextMerge()
		events = append(events, machine.Flush().Events...)
	}
	record, err := mission.EncodeRecord(events)
	requireNoError(b, err)
	summary, err := json.Marshal(machine.Summary())
	requireNoError(b, err)
	_, err = testBus.Append(b.Context(), config.ID, 0, record, summary)
	requireNoError(b, err)
}
