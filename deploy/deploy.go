// Package deploy contains the deployment files, and embeds those that the program needs.
package deploy

import _ "embed"

// Accounts is the NATS configuration that separates the permissions of workers from those of coordinators and users.
//
//go:embed nats/accounts.conf
var Accounts string
