// Package mission is the coordinator's pure state machine. It does no I/O and reads no clock.
//
// A Mission is the fold of its events, and is all that status and other views need. A StateMachine wraps a
// Mission and makes the decisions: it turns an input and the time into events and effects. The caller stores
// the events before it runs the effects or replies to anyone.
//
// # State
//
// Only applyEvent changes a Mission, and it decides nothing, so a replay or a snapshot gives the same state.
// The Mission holds the task graph and the lifecycle states. The packages mergequeue, budget and inbox hold
// the rest, by task ID. What a StateMachine holds beyond its Mission, such as the package scheduler's state, is
// not stored. Adopt rebuilds it.
//
// # Decisions
//
// The exported methods of StateMachine are the inputs. They validate a request and delegate to these
// components, each of which uses only those below it:
//
//	jobController   offers, starts and ends jobs, and enforces their timeouts
//	graphEditor     adds tasks and planners
//	queueDriver     merges, lands and evicts changes, and acts on gate results
//	lifecycle       makes every task and mission transition, and those that follow from it
//	gateSelector    selects the gate runs that are worth a slot, and their commands
//	jobTracker      indexes the running jobs
//	dispatcher      keeps the scheduler in step with the tasks
//	eventWriter     numbers events, applies them and collects them for Flush
//
// What differs between job kinds is in one jobHandler for each, which getJobHandler selects.
//
// # Task lifecycle
//
// This is the path of a task that lands. taskTransitions has every transition.
//
//	pending --> ready --> running --admissionChecks--> queued --> landed
//	                                    |                ^ |
//	                                    +--> waiting ----+ |
//	                                    +--> blocked ----+ |
//	                                            ^----------+
package mission
