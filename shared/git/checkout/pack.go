package checkout

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/muster/muster/shared/git"
)

// PackBase writes a pack of commit and its tree, without its history and without the objects in the tree of
// knownCommit.
func (c *Checkout) PackBase(ctx context.Context, w io.Writer, commit, knownCommit string) error {
	revs := []string{"--shallow " + commit, commit}
	if knownCommit != "" {
		revs = append(revs, "^"+knownCommit+"^{tree}")
	}
	// A delta search takes longer than the transfer that it saves. The sparse algorithm would not exclude the known
	// tree.
	return c.annotatePartialCloneError(ctx, c.runner.WritePack(ctx, w, revs, "--window=0", "--no-sparse"))
}

// PackRange writes a pack of the objects of the commits in from..to. The receiver needs the tree of from, but not its
// history.
func (c *Checkout) PackRange(ctx context.Context, w io.Writer, from, to string) error {
	return c.runner.WritePack(ctx, w, []string{"--shallow " + from, to, "^" + from})
}

func (c *Checkout) isPartial(ctx context.Context) bool {
	_, err := c.runner.ReadOutput(ctx, "config", "--get-regexp", `^(remote\..*\.promisor|extensions\.partialclone)$`)
	return err == nil
}

// annotatePartialCloneError adds the remedy to an error from reading a commit of a partial clone.
func (c *Checkout) annotatePartialCloneError(ctx context.Context, err error) error {
	if git.GetExitCode(err) > 0 && c.isPartial(ctx) {
		cause, _, _ := strings.Cut(err.Error(), "\n")
		return fmt.Errorf("this partial clone lacks files of the base commit, and could not fetch them: check that git fetch works without a prompt (%s)", cause)
	}
	return err
}

// Unpack adds the objects of pack.
func (c *Checkout) Unpack(ctx context.Context, pack io.Reader) error {
	return c.runner.Unpack(ctx, pack)
}
