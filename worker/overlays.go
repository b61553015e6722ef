package worker

import (
	"path"
	"slices"
	"strings"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/worker/sandbox/supervisor"
)

// canMount reports whether root may be an overlay. The worker cannot read a test report inside one.
func (env *jobEnvironment) canMount(root string) bool {
	report := env.handler.report
	return !env.avoidsOverlays && (report == nil || !supervisor.IsWithin(path.Clean(report.Path), root))
}

// overlayErrors are the messages for removing a mount point, and for renaming a directory of a lower layer.
var overlayErrors = []string{"resource busy", "EBUSY", "cross-device link", "EXDEV"}

// failedOnOverlay reports whether a command's output shows that it needs plain directories where it had overlays.
func (env *jobEnvironment) failedOnOverlay(output string) bool {
	return len(env.workspace.Overlays) > 0 && slices.ContainsFunc(overlayErrors, func(text string) bool { return strings.Contains(output, text) })
}

// needsRerunWithoutOverlays reports whether jobErr is a command failure that an overlay caused. An agent is not rerun,
// because it receives the explanation in the command's output and can adapt.
func (env *jobEnvironment) needsRerunWithoutOverlays(jobErr error) bool {
	task := env.job.TaskInput()
	usesModel := task != nil && task.Task.UsesModel()
	return !usesModel && hasCause(jobErr, job.CauseTaskFailed) && env.failedOnOverlay(job.AsFailure(jobErr).Detail)
}
