package submission

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/git/checkout"
	"github.com/muster/muster/shared/spec"
)

// getDefaultBranch returns the result branch of a mission that specifies none.
func getDefaultBranch(missionID string) string { return "muster/" + missionID }

// resolveTarget sets the branch, base commit and gate of target from source. The first target also sets the mission's author.
func (d *Draft) resolveTarget(ctx context.Context, target *mission.Target, s Source) error {
	config := &d.Config
	s.Mission = s.applyRepoOverrides()
	*target = mission.Target{Name: s.Name, Repo: s.Checkout.ID, Branch: cmp.Or(s.Branch, getDefaultBranch(config.ID)), Settings: s.Settings}
	target.Checkout = s.Checkout.Root
	if s.Name != "" {
		target.Path = s.Checkout.Root
	}
	var dirty bool
	var group errgroup.Group
	if target == &config.Target {
		group.Go(func() (err error) {
			config.Author.Name, config.Author.Email, err = s.Checkout.GetAuthor(ctx)
			return err
		})
	}
	group.Go(func() (err error) {
		dirty, err = s.Checkout.IsDirty(ctx, spec.DefaultsFileName) // the defaults are read from the working tree
		return err
	})
	if err := cmp.Or(d.resolveBase(ctx, target, s), d.noteMissingContent(ctx, target, s.Checkout), group.Wait()); err != nil {
		return err
	}
	if dirty {
		d.addNotef("%sUncommitted edits are not included: the mission starts from commit %.10s.", client.FormatRepoPrefix(target), target.Base)
	}
	return d.resolveGate(ctx, target, s.Checkout)
}

// resolveBase sets target.Base to the tip of the result branch if that exists, otherwise to the requested base.
func (d *Draft) resolveBase(ctx context.Context, target *mission.Target, s Source) (err error) {
	target.Base, err = d.checkBranch(ctx, s.Checkout, target.Branch)
	if err != nil {
		return err
	}
	if target.Base != "" {
		d.addNotef("%sContinuing the branch %s from commit %.10s.", client.FormatRepoPrefix(target), target.Branch, target.Base)
		return nil
	}
	name := cmp.Or(s.Base, "HEAD")
	target.Base, err = s.Checkout.ResolveCommit(ctx, name)
	switch {
	case err != nil || target.Base != "":
		return err
	case name == "HEAD":
		return errors.New("this repository has no commit yet: commit something, so that the tasks have a base")
	}
	return newUnknownBaseError(name)
}

// checkBranch returns an error if branch could not be updated later. It returns the branch's commit, or "" if it does not exist.
func (d *Draft) checkBranch(ctx context.Context, userCheckout *checkout.Checkout, branch string) (string, error) {
	firstComponent, _, _ := strings.Cut(branch, "/")
	refs, err := userCheckout.ReadRefs(ctx, "refs/heads/"+firstComponent)
	if err != nil {
		return "", err
	}
	for ref := range refs {
		if other := strings.TrimPrefix(ref, "refs/heads/"); strings.HasPrefix(other, branch+"/") || strings.HasPrefix(branch, other+"/") {
			return "", fmt.Errorf("git cannot have the branch %s together with your branch %s: choose another with --branch", branch, other)
		}
	}
	commit := refs["refs/heads/"+branch]
	if target, isSymbolic := strings.CutPrefix(commit, "refs/"); isSymbolic {
		return "", fmt.Errorf("the branch %s is a symbolic ref to %s: choose a regular branch", branch, target)
	}
	if commit == "" && branch == getDefaultBranch(d.Config.ID) {
		return "", nil
	}
	directory, err := userCheckout.FindBranchWorktree(ctx, branch)
	if directory != "" {
		return "", fmt.Errorf("the branch %s is checked out in %s, and Muster never moves such a branch: choose another, or check out a different branch there", branch, directory)
	}
	return commit, err
}

// resolveGate uses the detected project commands if the mission sets no gate.
func (d *Draft) resolveGate(ctx context.Context, target *mission.Target, userCheckout *checkout.Checkout) error {
	settings := &target.Settings
	if settings.Gate != "" {
		return nil
	}
	detected, err := DetectProjectCommands(ctx, userCheckout, target.Base, settings.Setup)
	if err != nil {
		return err
	}
	if detected.Setup != settings.Setup {
		d.addNotef("%sNo setup is set, so it is this project's usual one: %s", client.FormatRepoPrefix(target), detected.Setup)
	}
	settings.Gate = detected.Gate
	settings.Setup = detected.Setup
	target.GateIsOptional = settings.Gate != "" && d.repoSpecs[0].Until != "" && settings.GateReport == ""
	switch prefix := client.FormatRepoPrefix(target); {
	case target.GateIsOptional:
		d.addNotef("%sNo gate is set, so it is this project's usual test command (%s) if that passes now, and else the test commands of the tasks.", prefix, settings.Gate)
	case settings.Gate != "":
		d.addNotef("%sNo gate is set, so it is this project's usual test command: %s", prefix, settings.Gate)
	case settings.GateReport != "":
		return errors.New("gate_report needs the gate that writes it: set gate")
	case len(d.Planners) > 0 || slices.ContainsFunc(d.Tasks, func(t spec.Task) bool {
		return t.Validation.TestCommand != "" && cmp.Or(t.Repo, d.Config.Name) == target.Name
	}):
		d.addNotef("%sNo gate is set, so it is the test commands of the tasks.", prefix)
	default:
		d.addNotef("%sNo gate is set and no task has a test command, so nothing is tested.", prefix)
	}
	return nil
}
