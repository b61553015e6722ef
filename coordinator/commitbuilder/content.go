package commitbuilder

import (
	"context"
	"slices"

	"github.com/muster/muster/shared/admission"
	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

// checkContent rejects a change that adds a secret, and returns the reasons why its artifacts need approval, if any.
func (b *Builder) checkContent(ctx context.Context, task *spec.Task, startTree string, deltas []git.Delta) (approvalReasons []string, err error) {
	settings := &b.config.Settings
	secrets := admission.SecretScanner{Store: b.store, StartTree: startTree, Fixtures: settings.SecretFixtures}
	artifacts := admission.ArtifactScanner{Store: b.store, StartTree: startTree, Declared: task.ListFiles()}
	for _, d := range deltas {
		if d.New.Mode == 0 {
			continue
		}
		content, err := b.store.ReadBlob(d.New.ID)
		if err != nil {
			return nil, err
		}
		secrets.Scan(d.Path, content)
		if err := artifacts.Scan(d.Path, content); err != nil {
			return nil, err
		}
	}
	paths := artifacts.Artifacts()
	if len(paths) > 0 && slices.Contains(settings.RequireApproval, spec.ApproveArtifacts) {
		approvalReasons = append(approvalReasons, "adds undeclared artifacts "+job.SummarizeNames(paths))
	}
	return approvalReasons, secrets.Check(ctx)
}
