package jobrunner

import (
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/workerinfo"
)

// Health has the probes of a server's machine. Either function may be nil.
type Health struct {
	// CheckReady returns an error if the machine cannot start a job now.
	CheckReady  func() error
	ListOutages func() []job.ModelOutage

	busySlots atomic.Int64
	// faultLogMutex guards lastFaultLogTime.
	faultLogMutex    sync.Mutex
	lastFaultLogTime time.Time
}

func (h *Health) checkReadiness() error {
	if h.CheckReady == nil {
		return nil
	}
	return h.CheckReady()
}

// isReady logs the error of CheckReady at most once a minute.
func (h *Health) isReady() bool {
	err := h.checkReadiness()
	h.faultLogMutex.Lock()
	defer h.faultLogMutex.Unlock()
	if err != nil && time.Since(h.lastFaultLogTime) > time.Minute {
		h.lastFaultLogTime = time.Now()
		slog.Error("this worker takes no jobs", "cause", err)
	}
	return err == nil
}

func (s *Server) getWorkerInfo() workerinfo.Info {
	info := workerinfo.Info{
		Name: WorkerName(), Pool: s.Bus.Pool, Classes: s.Classes, Slots: s.Slots, GateSlots: s.GateSlots, BusySlots: int(s.busySlots.Load()),
	}
	if err := s.checkReadiness(); err != nil {
		info.Fault = err.Error()
	}
	if s.ListOutages != nil {
		info.OpenBreakers = s.ListOutages()
	}
	return info
}
