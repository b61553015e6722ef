// Package stats aggregates the outcomes of missions, and uses them to select models and to predict durations.
//
// A Ledger accumulates the events of one mission. Its Outcome is stored in two kinds of documents: a Digest for
// `muster stats`, and an entry in the bounded History of each repository for predictions. Both can be rebuilt from the event log.
package stats
