package client

import (
	"context"
	"slices"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/git/checkout"
)

// Checkouts has the user's checkout of each repository of a mission, in the order of Mission.Repos. An entry is nil
// if no checkout was found.
type Checkouts []*checkout.Checkout

// FindCheckouts searches current, which may be nil, and the paths from which m was submitted. A checkout matches a
// repository if it has the same id or, since the id depends on the origin URL or the path, if it has the base commit.
func FindCheckouts(ctx context.Context, m *mission.Mission, current *checkout.Checkout) Checkouts {
	checkouts := make(Checkouts, len(m.Repos))
	atPath := make(Checkouts, len(m.Repos))
	for i, r := range m.Repos {
		if current != nil && current.ID == r.Repo {
			checkouts[i] = current
		} else if r.Path != "" {
			atPath[i], _ = checkout.Find(ctx, r.Path) // nil if the directory has been moved
		}
		if atPath[i] != nil && atPath[i].ID == r.Repo {
			checkouts[i] = atPath[i]
		}
	}
	for i, r := range m.Repos {
		checkouts.assignByBase(ctx, i, r.Base, atPath[i])
	}
	for i, r := range m.Repos {
		checkouts.assignByBase(ctx, i, r.Base, current)
	}
	return checkouts
}

// getCheckout returns the checkout of the repository at index, or nil. c may be nil.
func (c Checkouts) getCheckout(index int) *checkout.Checkout {
	if c == nil {
		return nil
	}
	return c[index]
}

// IndexOf returns the index of the repository of userCheckout, or -1. userCheckout may be nil.
func (c Checkouts) IndexOf(userCheckout *checkout.Checkout) int {
	return slices.IndexFunc(c, func(other *checkout.Checkout) bool {
		return other != nil && userCheckout != nil && other.ID == userCheckout.ID
	})
}

// assignByBase sets a nil c[index] to candidate, if candidate has the commit base and is not assigned to another index.
func (c Checkouts) assignByBase(ctx context.Context, index int, base string, candidate *checkout.Checkout) {
	if c[index] != nil || candidate == nil || c.IndexOf(candidate) >= 0 {
		return
	}
	found, _ := candidate.FindCommits(ctx, base) // an unreadable repository does not match
	if found[base] {
		c[index] = candidate
	}
}
