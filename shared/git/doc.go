// Package git has the runner that starts git, and the types that its three subpackages share. No other package runs git.
//
//   - checkout is the user's repository. Git runs there with the user's configuration.
//   - store is a bare repository that Muster owns.
//   - worktree is a directory that is checked out from a store.
//
// Stores and worktrees read no configuration except their own, so every machine builds the same commits.
package git
