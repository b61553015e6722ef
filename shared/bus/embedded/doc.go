// Package embedded runs the NATS server of a state directory.
//
// The process that holds the directory's lock embeds the server, and the others dial it. Each connection
// attempt tries the lock first, so when the holder exits, for any reason, another process starts the server and
// the rest reconnect. A hub is a process that also serves remote workers. While it runs, only it takes the lock.
package embedded
