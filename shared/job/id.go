package job

import "strings"

// ID identifies a job within its mission. The coordinator issues increasing ids, so an ID is also a fencing token.
type ID int64

// IsValidID reports whether a mission id or a repository id is safe in a NATS subject and as a directory name.
func IsValidID(id string) bool {
	return id != "" && len(id) <= 64 && strings.Trim(id, "0123456789abcdefghijklmnopqrstuvwxyz") == ""
}
