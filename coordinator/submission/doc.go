// Package submission turns a mission file, flags and a repository's defaults into a mission that can be submitted.
//
// The steps, in order:
//
//  1. Load: merge the flags, the mission file and .muster.yaml, once for each repository (load.go, repos.go).
//     .muster.yaml arrives with every clone, so it is less trusted than the other two (policy.go).
//  2. Expand: replace each for_each task with one task for each matching file (expand.go).
//  3. Resolve: determine each repository's base commit, branch and gate (target.go, projectcommands.go).
//  4. Check: apply the task limit, and warn about a budget that is too small (limit.go, budget.go).
//
// The result is a Draft. This package reads only local files and git repositories; package client sends the draft.
package submission
