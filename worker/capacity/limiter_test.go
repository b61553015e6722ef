package capacity

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/model"
	"github.com/muster/muster/worker/process"
)

const gibibyte = 1 << 30

func newTestLimiter(t *testing.T, measureAvailableMemory func() int64) *Limiter {
	return NewLimiter(t.Context(), Machine{CPUCount: 4, TotalMemory: 8 * gibibyte, MeasureAvailableMemory: measureAvailableMemory})
}

func getAmpleMemory() int64 { return 8 * gibibyte }

func addJobWithLoad(l *Limiter, load process.Load) *Job {
	return l.AddJob(func() process.Load { return load }, func(string, time.Time) {})
}

func TestCommandsAreLimitedByCPUAndMemory(t *testing.T) {
	for name, test := range map[string]struct {
		load          process.Load
		expectedCount int64
	}{
		"sleeping":              {process.Load{}, 20},
		"one thread each":       {process.Load{RunnableCount: 1}, 4},
		"a thread for each CPU": {process.Load{RunnableCount: 4}, 2},
		"2 GiB each":            {process.Load{Memory: 2 * gibibyte}, 3},
		"more than the machine": {process.Load{Memory: 9 * gibibyte}, 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			var runningCount atomic.Int64
			l := newTestLimiter(t, func() int64 { return 8*gibibyte - runningCount.Load()*test.load.Memory })
			for range 20 {
				go func() {
					if _, err := addJobWithLoad(l, test.load).StartProgram(t.Context()); err == nil {
						runningCount.Add(1)
					}
				}()
				time.Sleep(time.Second)
			}
			if actual := runningCount.Load(); actual != test.expectedCount {
				t.Errorf("%s: %d commands run, expected %d", name, actual, test.expectedCount)
			}
		})
	}
}

func TestWaitIsReportedAndEndsInOrderOrByCancellation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newTestLimiter(t, func() int64 { return 0 })
		end, _ := addJobWithLoad(l, process.Load{}).StartProgram(t.Context())
		reasons := make(chan string, 2)
		results := make(chan error, 3)
		canceledCtx, cancel := context.WithCancel(t.Context())
		for _, ctx := range []context.Context{canceledCtx, t.Context()} {
			j := addJobWithLoad(l, process.Load{})
			if ctx != canceledCtx {
				j.setWaitReason = func(reason string, _ time.Time) { reasons <- reason }
			}
			go func() { results <- j.AcquirePermit(ctx) }()
			synctest.Wait()
		}
		go func() { results <- addJobWithLoad(l, process.Load{}).AcquirePermit(t.Context()) }()
		if reason := <-reasons; reason != WaitReason {
			t.Errorf("the wait reason is %q", reason)
		}
		cancel()
		if err := <-results; !errors.Is(err, context.Canceled) {
			t.Errorf("the canceled wait returned %v", err)
		}
		end()
		if reason := <-reasons; reason != "" || <-results != nil {
			t.Errorf("the second job has no permit, or still the wait reason %q", reason)
		}
		time.Sleep(time.Minute)
		if len(results) > 0 {
			t.Error("the third job got a permit without memory")
		}
	})
}

// fixedAccount grants the same output limit to every call.
type fixedAccount struct {
	model.Account
	grantedTokens int64
}

func (a fixedAccount) Reserve(context.Context, job.ModelCall) (int64, error) {
	return a.grantedTokens, nil
}

func TestWorkerWidensWhileItsJobsWaitForReplies(t *testing.T) {
	for name, test := range map[string]struct {
		grantedTokens, memoryPerJob int64
		expectedCount               int
	}{
		"built-in agents":           {32_000, 0, 64},
		"agent programs of 512 MiB": {32_000, gibibyte / 2, 12},
		"agent programs of 8 GiB":   {32_000, 8 * gibibyte, 4},
		"a budget that is reserved": {8192, 0, 8},
	} {
		synctest.Test(t, func(t *testing.T) {
			jobCount := 0
			l := newTestLimiter(t, func() int64 { return getAmpleMemory() - int64(jobCount)*test.memoryPerJob })
			for ; l.CanStartJob(jobCount); jobCount++ {
				account := addJobWithLoad(l, process.Load{}).ObserveAccount(fixedAccount{grantedTokens: test.grantedTokens})
				if _, err := account.Reserve(t.Context(), job.ModelCall{MaxOutput: 32_000}); err != nil {
					t.Fatal(err)
				}
				time.Sleep(time.Second)
			}
			if jobCount != test.expectedCount {
				t.Errorf("%s: %d jobs run, expected %d", name, jobCount, test.expectedCount)
			}
		})
	}
}

// lockingAccount records the key that it locks.
type lockingAccount struct {
	model.Account
	lockedKey string
}

func (a *lockingAccount) LockPrefix(_ context.Context, key string) func(bool) {
	a.lockedKey = key
	return nil
}

func TestObservedAccountStillLocksPrefixes(t *testing.T) {
	account := &lockingAccount{}
	j := addJobWithLoad(newTestLimiter(t, getAmpleMemory), process.Load{})
	model.LockPrefix(t.Context(), j.ObserveAccount(account), "key")
	if account.lockedKey != "key" {
		t.Errorf("the locked key is %q", account.lockedKey)
	}
}

func TestGateSlotsFollowCPUsAndMemory(t *testing.T) {
	for expected, machine := range map[int]Machine{
		1: {CPUCount: 1, TotalMemory: gibibyte}, 2: {CPUCount: 16, TotalMemory: 4 * gibibyte}, 8: {CPUCount: 16, TotalMemory: 64 * gibibyte},
	} {
		if actual := machine.ComputeGateSlots(); actual != expected {
			t.Errorf("%+v has %d gate slots, expected %d", machine, actual, expected)
		}
	}
}
