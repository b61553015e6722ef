package coordinator

// StartWithStorage lets the tests replace the event log and the blob store.
var StartWithStorage = startWithStorage
