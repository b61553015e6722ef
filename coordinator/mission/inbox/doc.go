// Package inbox holds the text that users and agents address to the tasks of a mission. It does no I/O, reads
// no clock, and identifies each inbox by its task's ID.
//
// # Terms
//
//   - A message is sent to a task's agent, which fetches it between turns. It has a priority, an expiry time,
//     and a number that grows with each message of the mission.
//   - A page is up to ten unexpired messages, the most urgent first and then the oldest.
//   - A cursor has the number of the last fetched message at each priority, so an urgent message can
//     precede older ones and none is skipped. It belongs to a conversation: a new attempt starts from the
//     zero cursor, and fetches the earlier messages again.
//   - A question ends an attempt. It is open until a user answers it.
//   - Guidance is a hint or an answered question. Every later attempt of the task receives it.
//
// All of this becomes part of prompts, and is paid for at every turn, so sizes and counts are limited.
//
// # Example
//
//	step                          page    cursor afterwards
//	message 5 arrives, LOW
//	message 6 arrives, NORMAL
//	the agent fetches             6, 5    NORMAL: 6, LOW: 5
//	message 9 arrives, HIGH
//	the agent fetches             9       HIGH: 9, NORMAL: 6, LOW: 5
package inbox
