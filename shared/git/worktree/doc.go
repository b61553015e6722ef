// Package worktree checks out commits of a store into a directory, and collects the edits that commands make there.
//
// Every job collects edits and resets its worktree, and for a short job the git commands for that would take a large
// share of its CPU time. The package therefore parses the index file (index.go), compares it with the files' stat data
// (scan.go), and patches it when only file contents differ (reset_in_place.go). In every other case git does the reset.
// BenchmarkEditAndReset measures the difference, and the tests in differential_test.go compare the results with git's.
// After a change to those files, run them with several values of -seed.
package worktree
