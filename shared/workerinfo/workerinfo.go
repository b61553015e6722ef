// Package workerinfo discovers the running workers and planners: over the bus, or within this process.
package workerinfo

import (
	"context"
	"sync"
	"time"

	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/job"
)

// Info is the configuration and the current load of a worker or a planner.
type Info struct {
	Name      string            `json:"name"`
	Pool      string            `json:"pool"`
	Classes   []job.WorkerClass `json:"lanes"`
	Slots     int               `json:"slots"`
	GateSlots int               `json:"gate_slots"`
	BusySlots int               `json:"busy"`
	// Fault, if not empty, is the reason why the worker accepts no jobs.
	Fault        string            `json:"fault,omitempty"`
	OpenBreakers []job.ModelOutage `json:"open_breakers,omitempty"`
}

const (
	getInfoMethod    job.Method[job.Empty, Info] = "job.census"
	findFaultTimeout                             = time.Second
)

// registration is one call of Register.
type registration struct{ getInfo func() Info }

// localWorkers is a set of *registration.
var localWorkers sync.Map

// Register makes a worker visible to List, FindFault and ListLocal, until unregister is called.
// The worker's classes must not change.
func Register(ctx context.Context, b *bus.Bus, classes []job.WorkerClass, getInfo func() Info) (unregister func(), err error) {
	routes := bus.Routes{}
	bus.AddRoute(routes, getInfoMethod, func(context.Context, job.Empty) (Info, error) { return getInfo(), nil })
	stop, err := b.Serve(ctx, bus.WorkersAddress, routes)
	if err != nil {
		return nil, err
	}
	stopFunctions := []func(){stop}
	entry := &registration{getInfo}
	unregister = func() {
		localWorkers.Delete(entry)
		for _, stop := range stopFunctions {
			stop()
		}
	}
	for _, class := range classes {
		stop, err := b.ServeQueueGroup(ctx, bus.WorkerClassAddress(b.Pool, class), routes)
		if err != nil {
			unregister()
			return nil, err
		}
		stopFunctions = append(stopFunctions, stop)
	}
	localWorkers.Store(entry, true)
	return unregister, nil
}

// List returns the workers and planners that respond on the bus.
func List(ctx context.Context, b *bus.Bus) ([]Info, error) {
	return bus.CallAll(ctx, b, bus.WorkersAddress, getInfoMethod)
}

// ListLocal returns the workers and planners of this process.
func ListLocal() []Info {
	var workers []Info
	for entry := range localWorkers.Range {
		workers = append(workers, entry.(*registration).getInfo())
	}
	return workers
}

// FindFault returns the Fault of one worker in pool that serves class. It returns "" if no worker responds.
func FindFault(ctx context.Context, b *bus.Bus, pool string, class job.WorkerClass) string {
	ctx, cancel := context.WithTimeout(ctx, findFaultTimeout)
	defer cancel()
	info, _ := bus.Call(ctx, b, bus.WorkerClassAddress(pool, class), getInfoMethod, job.Empty{})
	return info.Fault
}
