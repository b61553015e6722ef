package scheduler

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/pathset"
	"github.com/muster/muster/shared/spec"
)

const testWindow = 4

var startTime = time.Unix(1e9, 0)

// newScheduler adds tasks as ready, with a TTL of a minute. The default class is job.CommandClass.
func newScheduler(tasks ...Task) *Scheduler {
	s := New()
	for i, task := range tasks {
		task.Index = i
		task.TTL = time.Minute
		if task.Class == "" {
			task.Class = job.CommandClass
		}
		s.AddReady(startTime, task)
	}
	return s
}

// collectOffers fills the windows at now, and returns the task IDs of the offers to publish.
func collectOffers(s *Scheduler, now time.Time) (taskIDs []string) {
	s.OfferTasks(now, testWindow, false)
	for _, offer := range s.TakeOffers() {
		taskIDs = append(taskIDs, offer.TaskID)
	}
	return taskIDs
}

func expectEqual[T any](t *testing.T, subject string, actual, expected T) {
	t.Helper()
	if !reflect.DeepEqual(actual, expected) {
		t.Errorf("%s is %+v, expected %+v", subject, actual, expected)
	}
}

// This is the example in the package documentation.
func TestLockIsHeldFromTheOfferUntilTheTaskIsRemoved(t *testing.T) {
	locks := []string{"go.mod"}
	s := newScheduler(Task{ID: "A", Rank: 1}, Task{ID: "B", Rank: 3, Locks: locks}, Task{ID: "C", Rank: 2, Locks: locks})
	expectEqual(t, "the first offers", collectOffers(s, startTime), []string{"B", "A"})
	s.MarkRunning("B")
	expectEqual(t, "the offers while B runs", collectOffers(s, startTime), nil)
	_, found := s.SelectTask("B")
	expectEqual(t, "whether B can be claimed again", found, false)
	s.Remove(startTime, "B")
	expectEqual(t, "the offers after B", collectOffers(s, startTime), []string{"C"})
	selectedID, _ := s.SelectTask("A")
	expectEqual(t, "the task for a claim of A", selectedID, "C")
}

func TestOrderIsPriorityThenRerunThenRankThenArrival(t *testing.T) {
	s := newScheduler(Task{ID: "early"}, Task{ID: "late"}, Task{ID: "long", Rank: 9}, Task{ID: "rerun", IsRerun: true}, Task{ID: "high", Priority: spec.High})
	expectEqual(t, "the offers", collectOffers(s, startTime), []string{"high", "rerun", "long", "early"})
	s.AddReady(startTime, Task{ID: "critical", Class: job.CommandClass, Priority: spec.Critical})
	expectEqual(t, "the offers beyond the window", collectOffers(s, startTime), []string{"critical"})
}

func TestLocksConflictByOverlapWithinOneRepository(t *testing.T) {
	s := newScheduler(Task{ID: "inside", Locks: []string{"src/a.go"}}, Task{ID: "other-repo", Repo: "other", Locks: []string{"src"}})
	s.AddRunning(Task{ID: "holder", Locks: []string{"src"}})
	expectEqual(t, "the offers", collectOffers(s, startTime), []string{"other-repo"})
}

func TestWaitQueueIsServedInOrderAndSkipsRemovedTasks(t *testing.T) {
	var tasks []Task
	for i := range 4 {
		tasks = append(tasks, Task{ID: fmt.Sprint(i), Locks: []string{"f"}})
	}
	s := newScheduler(tasks...)
	expectEqual(t, "the first offers", collectOffers(s, startTime), []string{"0"})
	s.Remove(startTime, "1")
	s.Remove(startTime, "0")
	expectEqual(t, "the second offers", collectOffers(s, startTime), []string{"2"})
	s.Remove(startTime, "2")
	expectEqual(t, "the third offers", collectOffers(s, startTime), []string{"3"})
}

func TestTTLExcludesTheWaitForALock(t *testing.T) {
	s := newScheduler(Task{ID: "A", Locks: []string{"f"}}, Task{ID: "B", Locks: []string{"f"}})
	collectOffers(s, startTime)
	now := startTime.Add(time.Minute)
	expectEqual(t, "the expired tasks", s.ListExpiredTasks(now), []string{"A"})
	s.Remove(now, "A")
	collectOffers(s, now)
	s.RepublishOffers(now.Add(10*time.Second), 20*time.Second)
	s.RepublishOffers(now.Add(20*time.Second), 20*time.Second)
	expectEqual(t, "the republished offers", s.TakeOffers(), []Offer{{Number: 2, Class: job.CommandClass, TaskID: "B", TTL: 40 * time.Second}})
}

func TestCommandsOnlyRejectsAgentTasks(t *testing.T) {
	s := newScheduler(Task{ID: "agent", Class: "attempt-builtin-auto"}, Task{ID: "command"})
	expectEqual(t, "the rejected tasks", s.OfferTasks(startTime, testWindow, true), []string{"agent"})
	expectEqual(t, "TaskCount", s.TaskCount(), 1)
	expectEqual(t, "IsOffered", s.IsOffered("command"), true)
}

func TestGateOffersAreReplenishedAndExpire(t *testing.T) {
	s := New()
	s.OfferGateRuns(startTime, 2)
	s.CloseGateOffer(1)
	s.OfferGateRuns(startTime.Add(time.Hour), 2)
	expectEqual(t, "the number of published offers", len(s.TakeOffers()), 3)
	expectEqual(t, "HasExpiredGateOffer before the TTL", s.HasExpiredGateOffer(startTime.Add(GateOfferTTL-1)), false)
	expectEqual(t, "HasExpiredGateOffer at the TTL", s.HasExpiredGateOffer(startTime.Add(GateOfferTTL)), true)
}

func TestRankCountsDependentsAndSharedLocks(t *testing.T) {
	var ranking Ranking
	locks := []string{"f"}
	ranking.AddNodes([]Node{{Weight: 1}, {Weight: 2, Locks: locks, Dependencies: []int{0}}, {Weight: 3, Locks: locks}, {Weight: 4, Repo: "other", Locks: locks}})
	ranking.AddNodes([]Node{{Weight: 10, Dependencies: []int{3}}})
	for index, expected := range []int{6, 5, 3, 14, 10} {
		expectEqual(t, fmt.Sprint("the rank at index ", index), ranking.GetRank(index), expected)
	}
}

func TestTaskDoesNotOvertakeABlockedTaskThatSharesAFile(t *testing.T) {
	s := newScheduler(Task{ID: "A", Locks: []string{"x"}}, Task{ID: "B", Locks: []string{"x", "dir"}}, Task{ID: "C", Rank: 9, Locks: []string{"dir/y"}})
	expectEqual(t, "the first offers", collectOffers(s, startTime), []string{"A"})
	s.AddReady(startTime, Task{ID: "high", Index: 3, Class: job.CommandClass, Priority: spec.High, Locks: []string{"dir/z"}})
	expectEqual(t, "the offers for a higher priority", collectOffers(s, startTime), []string{"high"})
	s.Remove(startTime, "high")
	s.Remove(startTime, "A")
	expectEqual(t, "the offers after A", collectOffers(s, startTime), []string{"B"})
	s.Remove(startTime, "B")
	expectEqual(t, "the offers after B", collectOffers(s, startTime), []string{"C"})
}

func newRandomTask(random *rand.Rand, index int) Task {
	patterns := []string{"a", "b", "dir/c", "dir/d", "dir", "**/c"}
	task := Task{
		ID: fmt.Sprint(index), Index: index, Rank: random.IntN(5), IsRerun: random.IntN(4) == 0,
		Priority: spec.Priorities[random.IntN(2)], Class: job.WorkerClass(fmt.Sprint("class", random.IntN(2))),
	}
	for range random.IntN(3) {
		task.Locks = append(task.Locks, patterns[random.IntN(len(patterns))])
	}
	return task
}

func isPredecessor(earlier, later Task) bool {
	var locks pathset.Index[bool]
	locks.Add(true, earlier.Locks)
	return earlier.Index < later.Index && earlier.Priority == later.Priority && slices.ContainsFunc(later.Locks, func(pattern string) bool {
		_, found := locks.Find(pattern)
		return found
	})
}

// Tasks become ready in a random order, as they do when they have dependencies.
func TestRandomTasksKeepTheirOrderAndAllRun(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		s := New()
		pending := random.Perm(20)
		ready := map[string]Task{}
		var running []string
		for len(pending)+len(ready)+len(running) > 0 {
			if len(pending) > 0 && (len(running) == 0 || random.IntN(4) > 0) {
				task := newRandomTask(random, pending[0])
				pending = pending[1:]
				ready[task.ID] = task
				s.AddReady(startTime, task)
			} else {
				index := random.IntN(len(running))
				s.Remove(startTime, running[index])
				running = slices.Delete(running, index, index+1)
			}
			running = append(running, startOfferedTasks(t, s, ready)...)
			if len(running) == 0 && len(ready) > 0 {
				t.Fatalf("seed %d: no task runs, and these are ready: %v", seed, ready)
			}
		}
	}
}

// startOfferedTasks claims every offer, and checks that no task in ready precedes it.
func startOfferedTasks(t *testing.T, s *Scheduler, ready map[string]Task) []string {
	offeredIDs := collectOffers(s, startTime)
	for _, id := range offeredIDs {
		for _, other := range ready {
			if isPredecessor(other, ready[id]) {
				t.Fatalf("%+v was offered before %+v", ready[id], other)
			}
		}
		delete(ready, id)
		s.MarkRunning(id)
	}
	return offeredIDs
}
