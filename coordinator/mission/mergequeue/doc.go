// Package mergequeue takes the changes of one repository to its branch: it screens them in groups, side by side, and then
// confirms those that passed together. It does no I/O, reads no clock, and identifies each change by its task's ID.
//
// # Terms
//
//   - The base is the last commit that landed.
//   - A change is the difference that an attempt produced. Its origin is the queued changes that the attempt started from.
//   - A change requires its dependencies, and the earlier changes to its files. Otherwise changes are independent.
//   - A candidate is the base plus a set of changes with their requirements, merged in queue order. Attempts start from
//     candidates, and gate runs test them. The caller builds each when it is first needed.
//   - A screening run tests a group of changes, and a confirming run those that are expected to land next.
//   - A verdict is the result of a run. It belongs to a tree, the run's commands and the baseline of its tests.
//   - A suspect is a change that may have caused a failure. A hint is a failure's output naming a path of a change.
//   - An eviction removes a change that may return. The changes that required it are merged again, without its edits.
//
// A change has these stages:
//
//	Insert --> screening --passes--> confirming --its exact tree passes--> Land
//	               |                  ^      |
//	               +--> suspect ------+      |
//	                     |   ^---------------+
//	                     +--FindCulprit--> Evict
//
// # Rules and policy
//
// The rules decide outcomes, and are in landing.go and blame.go:
//
//   - A candidate lands only if a run passed on its exact tree, whatever that run's purpose was.
//   - A change that was in a failed run must pass twice, unless another change of that run is found at fault.
//   - A change is at fault only if a run fails with it that passes without it, that run contains the change's origin,
//     and one more run has failed with it.
//
// The policy, in the files policy*.go, selects which runs start. It uses hints, estimates and the number of slots, and only
// reads the queue. So it changes how long an outcome takes and how many runs it costs, but it cannot land or blame a change.
//
// # Example
//
// A to F are queued on the base H, and B is bad. Groups have three changes, and there are three gate slots.
//
//	time  gate run   result
//	1     H+A+B+C    fails, and its output names a file of B
//	      H+D+E+F    passes and lands, so the base is now H' = H+D+E+F
//	2     H'+B       fails. H' passes, and B has failed twice, so B is at fault
//	      H'+A+C     passes and lands
package mergequeue
