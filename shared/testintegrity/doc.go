// Package testintegrity decides, without a model, whether a change weakens a repository's tests.
//
// Analyze compares the repository before and after the change, and returns two lists.
//
//   - A finding is proof in the text alone: a test is removed, skipped or disabled, or what the gate runs is altered.
//     The change waits for approval.
//   - An edit modifies a test, a fixture or a helper in a way that may be right. The old tests then run on the new code.
//     If they fail, the change waits, unless the mission has no until command and the task declared the file.
//     A strict edit has no such exemption.
//
// For example, replacing test("sum") by test.skip("sum") is a finding, and changing its expected value is an edit.
// Adding a test, a row of a table or an assertion is neither.
//
// The coordinator runs Analyze on each change. A worker runs it too, so that the agent hears first, and runs the old tests.
// Package syntax outlines test files, and package harness follows commands to the scripts that they run.
package testintegrity
