// Package job defines the messages between coordinators and workers.
//
// A coordinator publishes an Offer. A worker sends a Claim and receives an Assignment, whose JobID identifies
// the job in all later requests. The worker sends a Heartbeat periodically, and a Result at the end.
//
// The JSON tags are the wire protocol, and some are also stored in the event log. testdata/wire.txt has an
// example of each message.
package job
