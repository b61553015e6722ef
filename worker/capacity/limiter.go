package capacity

import (
	"context"
	"sync"
	"time"

	"github.com/muster/muster/worker/process"
)

const (
	// A command is sampled at a quarter of its age, within these bounds.
	minSampleInterval = 50 * time.Millisecond
	maxSampleInterval = time.Second
	// minCommandMemory is the least that a command is expected to need.
	minCommandMemory = 128 << 20
)

// Limiter decides when a worker starts jobs, and when they run commands. It is safe for concurrent use.
type Limiter struct {
	machine Machine
	// wakeups signals that CanStartJob may have become true, and sampleRequests that a job has been added.
	wakeups, sampleRequests chan struct{}

	mu      sync.Mutex
	jobs    map[*Job]struct{}
	waiters []*Job
	// commandMemory is what a command is expected to need: the largest recent command's memory.
	commandMemory int64
	// availableMemory was measured at memoryMeasuredAt.
	availableMemory  int64
	memoryMeasuredAt time.Time
}

// NewLimiter returns a limiter that samples its jobs until ctx ends.
func NewLimiter(ctx context.Context, machine Machine) *Limiter {
	l := &Limiter{
		machine: machine, jobs: map[*Job]struct{}{}, commandMemory: minCommandMemory,
		wakeups: make(chan struct{}, 1), sampleRequests: make(chan struct{}, 1),
	}
	go l.runSampleLoop(ctx)
	return l
}

// Wakeups signals that CanStartJob may have become true.
func (l *Limiter) Wakeups() <-chan struct{} { return l.wakeups }

// GetMaxActiveJobs returns the number of active jobs at which no further job starts.
func (l *Limiter) GetMaxActiveJobs() int { return max(minActiveJobCount, 2*l.machine.CPUCount) }

// CanStartJob reports whether a worker that runs jobCount jobs, apart from gate runs, may start another.
func (l *Limiter) CanStartJob(jobCount int) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	activeCount := jobCount
	for j := range l.jobs {
		if j.isIdle() {
			activeCount--
		}
	}
	if jobCount >= l.machine.ComputeMaxJobs() || activeCount >= l.GetMaxActiveJobs() {
		return false
	}
	// An agent program keeps its memory while it waits, so jobs must leave enough for the commands.
	return jobCount < minActiveJobCount || l.getAvailableMemory() >= 2*l.machine.computeMemoryReserve()+int64(activeCount+1)*jobMemory
}

func (l *Limiter) getAvailableMemory() int64 {
	if time.Since(l.memoryMeasuredAt) >= minSampleInterval {
		l.availableMemory = l.machine.MeasureAvailableMemory()
		l.memoryMeasuredAt = time.Now()
	}
	return l.availableMemory
}

// updateState calls change with the mutex held, and then grants the permits that have become available.
func (l *Limiter) updateState(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
	for len(l.waiters) > 0 && l.canGrantPermit() {
		l.waiters[0].grantPermit()
		l.waiters = l.waiters[1:]
	}
	sendSignal(l.wakeups)
}

func sendSignal(signals chan<- struct{}) {
	select {
	case signals <- struct{}{}:
	default:
	}
}

func (l *Limiter) canGrantPermit() bool {
	var permitCount, busyCount, load int
	requiredMemory := l.machine.computeMemoryReserve() + l.commandMemory
	for j := range l.jobs {
		load += j.load.RunnableCount
		if j.hasPermit {
			permitCount++
		}
		if j.hasPermit && j.load.RunnableCount > 0 {
			busyCount++
			requiredMemory += max(0, l.commandMemory-j.load.Memory) // it may still grow
		}
	}
	// One command with a thread for each CPU must not block every other.
	hasCPU := load < l.machine.CPUCount || busyCount < max(2, l.machine.CPUCount/4)
	return permitCount == 0 || hasCPU && l.getAvailableMemory() >= requiredMemory
}

func (l *Limiter) runSampleLoop(ctx context.Context) {
	var nextSample <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-l.sampleRequests:
			if nextSample != nil {
				continue
			}
		case <-nextSample:
		}
		nextSample = nil
		if hasJobs := l.sampleJobs(); hasJobs {
			nextSample = time.After(minSampleInterval / 2)
		}
	}
}

// sampleJobs measures the jobs whose sample is due, without holding the mutex.
func (l *Limiter) sampleJobs() (hasJobs bool) {
	now := time.Now()
	var dueJobs []*Job
	l.mu.Lock()
	hasJobs = len(l.jobs) > 0
	for j := range l.jobs {
		if j.hasProcesses() && !now.Before(j.nextSampleAt) {
			dueJobs = append(dueJobs, j)
		}
	}
	l.mu.Unlock()
	if len(dueJobs) == 0 {
		return hasJobs
	}
	loads := make([]process.Load, len(dueJobs))
	for i, j := range dueJobs {
		loads[i] = j.measureLoad()
	}
	l.updateState(func() {
		for i, j := range dueJobs {
			j.recordSample(now, loads[i])
		}
	})
	return hasJobs
}
