// Package eventlog reads a mission's log. Every process that needs a mission's state or events uses it.
//
// Terms:
//
//   - A record is the events that were appended atomically. Its position orders it in the log.
//   - A projection is derived from the events and is not part of the mission's state, such as the JobIndex.
//   - A snapshot is the state and the projections as of one record. Each is stored as a separate section, so
//     that a reader fetches and decodes only those that it needs.
//   - The tail is the records after the snapshot.
//
// Open restores a snapshot and applies the tail. NewReader starts before the first event, for a caller that needs
// every event. Either Reader then advances with CatchUp or Follow. LoadProjection is Open without the state, and
// ReplayAll replays many missions in one scan.
//
// A snapshot is a disposable cache: the log is the only source of truth. A reader falls back to a full replay
// unless all of these hold, so a bad snapshot costs only time and damage to the log is still reported:
//
//   - Each section has a valid checksum and was written by this build for this mission at the same record.
//   - That record is still in the log, at the same position and with the same content.
//   - The log has as many records up to it as when they were replayed.
//   - Each of those records that is stored as an object is still complete.
package eventlog
