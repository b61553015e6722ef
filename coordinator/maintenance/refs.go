package maintenance

import (
	"context"
	"slices"

	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/git/checkout"
)

// collectRefs deletes a mission's refs from each of its repositories that is checked out on this machine.
func (c *GarbageCollection) collectRefs(ctx context.Context, m *mission.Mission) error {
	for i, userCheckout := range client.FindCheckouts(ctx, m, c.Checkout) {
		if userCheckout == nil {
			continue
		}
		stagingRef := "refs/muster/staging/" + m.ID
		refs, err := userCheckout.ReadRefs(ctx, "refs/muster/"+m.ID+"/", stagingRef)
		if err != nil {
			return err
		}
		// Staged work has never been on a branch, so its ref may be the only copy.
		if staged, found := refs[stagingRef]; found && !isOnBranch(ctx, userCheckout, m.Repos[i].Branch, staged) {
			c.RetainedRefs = append(c.RetainedRefs, stagingRef)
			delete(refs, stagingRef)
		}
		// gc accepts a checkpoint as the copy of a head that is on no branch, so that checkpoint stays.
		repo := m.Repos[i]
		if !isOnBranch(ctx, userCheckout, repo.Branch, repo.Head) {
			for name, commit := range refs {
				if commit == repo.Head && !slices.Contains(c.RetainedRefs, stagingRef) {
					c.RetainedRefs = append(c.RetainedRefs, name)
					delete(refs, name)
				}
			}
		}
		if c.DryRun {
			continue
		}
		if err := client.DeleteSpending(userCheckout, m.ID); err != nil {
			return err
		}
		if len(refs) == 0 {
			continue
		}
		if err := userCheckout.DeleteRefs(ctx, refs); err != nil {
			return err
		}
	}
	return nil
}

// isOnBranch reports whether commit is in the named branch or in HEAD. An error counts as absence.
func isOnBranch(ctx context.Context, userCheckout *checkout.Checkout, branch, commit string) bool {
	for _, name := range []string{"refs/heads/" + branch, "HEAD"} {
		if contained, _ := userCheckout.IsAncestor(ctx, commit, name); contained {
			return true
		}
	}
	return false
}
