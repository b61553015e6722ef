package submission

import (
	"context"

	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/git/checkout"
	"github.com/muster/muster/shared/job"
)

// noteMissingContent adds a note for the submodules and LFS objects that userCheckout lacks, and that workspaces
// therefore lack too. That is not an error, because users omit them deliberately.
func (d *Draft) noteMissingContent(ctx context.Context, target *mission.Target, userCheckout *checkout.Checkout) error {
	if target.Base == "" {
		return nil
	}
	dependencies, err := userCheckout.FindDependencies(ctx, target.Base)
	if err != nil {
		return err
	}
	var submodules, lfsFiles []string
	for _, s := range dependencies.Submodules {
		if s.Source == nil {
			submodules = append(submodules, s.Path)
		}
	}
	for _, f := range dependencies.LFSFiles {
		if f.Source == "" {
			lfsFiles = append(lfsFiles, f.Path)
		}
	}
	if len(submodules) > 0 {
		d.addNotef("%sThese submodules are not initialised here, or lack the base's commit, so they are empty in workspaces: %s. "+
			"If tasks need them, run `git submodule update --init --recursive` first.", client.FormatRepoPrefix(target), job.SummarizeNames(submodules))
	}
	if len(lfsFiles) > 0 {
		d.addNotef("%sThis repository lacks the content of these LFS files, so they are pointers in workspaces: %s. "+
			"If tasks need them, run `git lfs pull` first.", client.FormatRepoPrefix(target), job.SummarizeNames(lfsFiles))
	}
	return nil
}
