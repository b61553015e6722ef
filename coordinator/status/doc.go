// Package status defines the views of a mission that the CLI, the HTTP API and MCP present, and the
// projections of the event log that those views need. It does no I/O and reads no clock.
//
// The JSON form of each view is a documented interface.
//
//   - [Mission] and [Task] are computed from the current state, by [Describe].
//   - [JobRecord] is one job from its start to its end, which the state discards. [JobTracker] holds the
//     records of running jobs, and [JobHistory] those of all jobs.
//   - [Report] is the dashboard's view. [ReportBuilder] adds to [Mission] the jobs, the failures grouped
//     by reason, and the time spent in each phase.
package status
