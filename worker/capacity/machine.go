package capacity

import "runtime"

const (
	maxJobCount = 64
	// minActiveJobCount jobs run on any machine. Their commands still need permits.
	minActiveJobCount = 4
	// jobMemory is what a job needs while it waits for its model, and gateMemory what a gate run is assumed to need.
	jobMemory  = 64 << 20
	gateMemory = 2 << 30
)

// Memory describes the memory of a machine, or of the most restrictive control group of this process, in bytes.
type Memory struct{ Total, Available int64 }

// Machine has the resources that a worker may use.
type Machine struct {
	CPUCount    int
	TotalMemory int64
	// MeasureAvailableMemory returns the bytes that can be allocated without swapping.
	MeasureAvailableMemory func() int64
}

// DetectMachine describes this machine. The runtime applies the CPU affinity and the control group's CPU limit.
func DetectMachine() Machine {
	return Machine{
		CPUCount: runtime.GOMAXPROCS(0), TotalMemory: MeasureMemory().Total,
		MeasureAvailableMemory: func() int64 { return MeasureMemory().Available },
	}
}

// ComputeGateSlots returns the default number of concurrent gate runs.
func (m Machine) ComputeGateSlots() int {
	return max(1, min(m.CPUCount/2, int(m.TotalMemory/gateMemory)))
}

// ComputeMaxJobs returns the limit on the concurrent jobs that are not gate runs.
func (m Machine) ComputeMaxJobs() int {
	return max(minActiveJobCount, min(max(maxJobCount, 2*m.CPUCount), int(m.TotalMemory/jobMemory)))
}

// computeMemoryReserve returns the memory that commands leave to gate runs and to other programs.
func (m Machine) computeMemoryReserve() int64 { return min(m.TotalMemory/8, 1<<30) }
