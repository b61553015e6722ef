package coordinator_test

import (
	"context"
	"io"
	"syscall"
	"testing"
	"time"

	"github.com/muster/muster/coordinator"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/mirror"
)

// startOnEmptyDisk starts a coordinator that has no mirror yet.
func (f *fixture) startOnEmptyDisk() (*coordinator.Coordinator, *mirror.Set) {
	mirrors := mirror.NewSet(f.bus, f.t.TempDir())
	f.t.Cleanup(mirrors.Close)
	c, err := coordinator.Start(f.ctx, f.bus, mirrors)
	checkError(f.t, err)
	f.t.Cleanup(c.Stop)
	return c, mirrors
}

func (f *fixture) requestTakeover(id string) {
	f.t.Helper()
	_, err := bus.Call(f.ctx, f.bus, f.bus.CoordinatorAddress(), bus.OpenMission, id)
	checkError(f.t, err)
}

func (f *fixture) requestDiff(m *mission.Mission, commit string) {
	f.t.Helper()
	_, err := bus.CallOwner(f.ctx, f.bus, m.ID, coordinator.GetDiff, coordinator.DiffRequest{Repo: m.Repo, Commit: commit})
	checkError(f.t, err)
}

// listMergeCommits returns the commit of every ChangeMerged event, in the log's order.
func (f *fixture) listMergeCommits(id string) []string {
	var commits []string
	for _, e := range f.listEvents(id) {
		if merged, ok := e.Payload.(*mission.ChangeMerged); ok {
			commits = append(commits, merged.Commit)
		}
	}
	return commits
}

func TestTakeoverRebuildsDiscardedMergesOnlyOnDemand(t *testing.T) {
	const taskCount = 40
	f := newFixture(t)
	s := f.newSimulation(taskCount, 60, 0.15)
	s.runUntilLanded(taskCount)
	m := s.machine.Mission
	_, mirrors := f.startOnEmptyDisk()
	f.requestTakeover(m.ID)

	gitStore, err := mirrors.Open(f.ctx, m.Repo, m.Base)
	checkError(t, err)
	isLanded := map[string]bool{}
	for _, task := range m.Tasks {
		isLanded[task.Commit] = true
	}
	var discarded []string
	for _, commit := range f.listMergeCommits(m.ID) {
		if gitStore.HasObject(commit) != isLanded[commit] {
			t.Errorf("commit %s: rebuilt = %t, landed = %t", commit, gitStore.HasObject(commit), isLanded[commit])
		}
		if !isLanded[commit] {
			discarded = append(discarded, commit)
		}
	}
	if len(discarded) < taskCount {
		t.Fatalf("the log has %d discarded merges, expected at least %d", len(discarded), taskCount)
	}

	request := job.PackRequest{Repo: m.Repo, Want: discarded[len(discarded)-1]}
	checkError(t, mirror.FetchPack(f.ctx, f.bus, m.ID, request, func(context.Context, io.Reader) error { return nil }))
	for _, commit := range discarded {
		f.requestDiff(m, commit)
	}
}

// BenchmarkTakeover measures a takeover on an empty disk, up to the first request for the newest candidate commit.
// The mission has 2,000 tasks, 5% of which break the gate at first. Simulating it takes a few minutes.
func BenchmarkTakeover(b *testing.B) {
	const taskCount = 2000
	f := newFixture(b)
	s := f.newSimulation(taskCount, 500, 0.05)
	for _, stage := range []struct {
		name        string
		landedCount int
	}{{"running", taskCount * 3 / 4}, {"finished", taskCount}} {
		s.runUntilLanded(stage.landedCount)
		merges := f.listMergeCommits(s.machine.ID)
		b.Run(stage.name, func(b *testing.B) {
			var cpuTime time.Duration
			for b.Loop() {
				cpuTimeBefore := getCPUTime(b)
				c, _ := f.startOnEmptyDisk()
				f.requestTakeover(s.machine.ID)
				f.requestDiff(s.machine.Mission, merges[len(merges)-1])
				b.StopTimer()
				cpuTime += getCPUTime(b) - cpuTimeBefore
				c.Stop()
				f.deleteRecordsAfter(s.machine.ID, s.position)
				b.StartTimer()
			}
			b.ReportMetric(cpuTime.Seconds()/float64(b.N), "cpu-s/op")
			b.ReportMetric(float64(s.machine.Seq), "events")
			b.ReportMetric(float64(s.mergeCount), "merges")
		})
	}
}

// getCPUTime returns the CPU time of this process and of the git processes that have exited.
func getCPUTime(b *testing.B) time.Duration {
	var total time.Duration
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		checkError(b, syscall.Getrusage(who, &usage))
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total
}

// deleteRecordsAfter cuts the log back to position, as `muster doctor --repair` does.
func (f *fixture) deleteRecordsAfter(id string, position bus.Position) {
	f.t.Helper()
	for {
		end, summary, err := f.bus.GetLogEnd(f.ctx, id)
		checkError(f.t, err)
		if end <= position {
			checkError(f.t, f.bus.RevalidateLog(f.ctx, id, end, summary))
			return
		}
		checkError(f.t, f.bus.DeleteRecords(f.ctx, []bus.Position{end}))
	}
}
