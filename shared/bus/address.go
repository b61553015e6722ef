package bus

import (
	"fmt"

	"github.com/muster/muster/shared/job"
)

// Address is the destination of a request. The request's subject is the address followed by its method.
type Address string

// OwnerAddress is the address of the coordinator that owns a mission.
func OwnerAddress(mission string) Address { return Address("muster.mission." + mission) }

// CoordinatorAddress is the address at which any one of the pool's coordinators answers.
func (b *Bus) CoordinatorAddress() Address { return Address("muster.pool." + b.Pool) }

// RunnerAddress is the address of the worker that runs a job.
func RunnerAddress(mission string, token job.ID) Address {
	return Address(fmt.Sprintf("muster.runner.%s.%d", mission, token))
}

// WorkerClassAddress delivers each request to one worker of a class.
func WorkerClassAddress(pool string, workerClass job.WorkerClass) Address {
	return Address("muster.lane." + pool + "." + string(workerClass))
}

// BroadcastAddress delivers notifications to every process.
const BroadcastAddress Address = "muster.all"

// WorkersAddress is the address at which every worker and planner answers.
const WorkersAddress Address = "muster.census"
