// Package capacity fits the work of a worker that has no fixed number of slots to its machine.
//
// # Terms
//
//   - A permit lets a job run a command. Gate runs need none, since gate slots limit them.
//   - The load is the number of runnable threads in the jobs' commands. A command counts as one thread until it has been
//     sampled. The machine's other processes do not count, as with make -j.
//   - A job is idle while it waits for a model's reply or its command sleeps. Every other job is active: it prepares its
//     workspace, computes, or waits for a permit, for budget or for a provider's rate limit.
//
// Permits are granted in the order of the requests, while the load is below the number of CPUs and the available memory
// covers another command. A worker starts another job while few are active. So it widens as far as waiting is all that
// its jobs do, and stops at whichever resource they compete for. Four jobs and one command can always run.
package capacity
