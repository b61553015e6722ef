// Package budget limits what the model calls of a mission may cost. It does no I/O, and identifies each
// account by its task's ID.
//
// # Terms
//
//   - An account has a cap, a used amount and a reserved amount, each in tokens and in money.
//   - The accounts form a tree. The mission is the root, planners and tasks are its children, and subtasks are
//     the children of their task. A child's cap is a limit and not a transfer, so an idle child takes nothing
//     from its siblings.
//   - A reservation is an upper bound of one call's cost. It is held in the call's account and in every ancestor.
//   - Settling replaces the reservation with the actual cost, once.
//
// In every account, Used + Reserved stays within Cap, because a call's output is limited to what all of its
// accounts allow. Authorize only decides, and Reserve records the decision, so that a replay can do the
// second without the first.
//
// # Example
//
// The mission has a cap of 3,000 tokens. Task A has a cap of 1,000, and task B has none. Both ask for 9,000
// output tokens.
//
//	step                      decision                                      root used + reserved
//	A calls with 600 input    granted with 400 output, the rest of A's cap     0 + 1,000
//	B calls with 1,000 input  deferred: it gets more once A's call settles     0 + 1,000
//	A's call settles at 900                                                  900 + 0
//	A calls with 600 input    refused: A's cap is exhausted                  900 + 0
//	B calls again             granted with 1,100 output                      900 + 2,100
package budget
