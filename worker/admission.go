package worker

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/muster/muster/shared/admission"
	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/git/store"
	"github.com/muster/muster/shared/git/worktree"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/jobrunner"
	"github.com/muster/muster/shared/redact"
)

// changeChecker runs the admission checks on the change in a job's workspace.
type changeChecker struct {
	assignment *job.Assignment
	store      *store.Store
	worktree   *worktree.Worktree
	// packEdits returns the job's current change, in the format of git.EncodeEdits.
	packEdits func(context.Context) ([]byte, error)
}

// getEnvSecrets returns the secret values of the mission's env: those from the worker's environment, and those that the
// mission file sets.
func getEnvSecrets(env []string) (workerValues, missionValues []string) {
	var workerEntries, missionEntries []string
	for _, entry := range env {
		if strings.Contains(entry, "=") {
			missionEntries = append(missionEntries, entry)
		} else {
			workerEntries = append(workerEntries, entry+"="+os.Getenv(entry))
		}
	}
	workerValues = append(redact.ExtractEnvSecrets(workerEntries), redact.ExtractEnvURLPasswords(workerEntries)...)
	return workerValues, redact.ExtractEnvSecrets(missionEntries)
}

func (c changeChecker) decodeEdits(archive []byte) (edits []git.Edit, startTree string, err error) {
	start, err := c.store.ReadCommit(c.assignment.StartCommit)
	if err != nil {
		return nil, "", err
	}
	edits, err = git.DecodeEdits(archive)
	return edits, start.Tree, err
}

// checkSecrets returns a *job.Failure if archive adds a secret. Such an archive must not be stored. Unlike the
// coordinator's check, this one has the worker's environment and the content of LFS files.
func (c changeChecker) checkSecrets(ctx context.Context, archive []byte) error {
	if len(archive) == 0 {
		return nil
	}
	ctx, cancel := jobrunner.WithGracePeriod(ctx) // the edits of a job that timed out are stored too
	defer cancel()
	edits, startTree, err := c.decodeEdits(archive)
	if err != nil {
		return err
	}
	scanner := admission.SecretScanner{Store: c.store, StartTree: startTree, Fixtures: c.assignment.SecretFixtures}
	scanner.WorkerValues, scanner.MissionValues = getEnvSecrets(c.assignment.Env)
	for _, e := range edits {
		content, err := c.readContent(e)
		if err != nil {
			return err
		}
		scanner.Scan(e.Path, content)
	}
	return scanner.Check(ctx)
}

// readContent returns the content of an edit. For an LFS file that is the object in the local store, which is what
// uploadLFSObjects would send, unless it is larger than git.MaxChangeBytes.
func (c changeChecker) readContent(e git.Edit) ([]byte, error) {
	pointer, isLFS := e.LFSPointer()
	if !isLFS || pointer.Size > git.MaxChangeBytes {
		return e.Content, nil
	}
	object, err := c.store.LFSDirectory().Open(pointer)
	if err != nil {
		return nil, err
	}
	defer object.Close()
	return io.ReadAll(object)
}

// packCheckedEdits is packEdits for a change that adds no secret.
func (c changeChecker) packCheckedEdits(ctx context.Context) ([]byte, error) {
	archive, err := c.packEdits(ctx)
	if err != nil {
		return nil, err
	}
	if err := c.checkSecrets(ctx, archive); err != nil {
		return nil, err
	}
	return archive, nil
}

// discardIfSecret resets the workspace if its change adds a secret, and returns that failure.
func (c changeChecker) discardIfSecret(ctx context.Context) error {
	ctx, cancel := jobrunner.WithGracePeriod(ctx)
	defer cancel()
	archive, err := c.packEdits(ctx)
	if err != nil {
		return err
	}
	err = c.checkSecrets(ctx, archive)
	if err == nil {
		return nil
	}
	return errors.Join(err, c.worktree.RevertTo(ctx, nil))
}

// inspectChange implements agent.AttemptInput.Inspect.
func (c changeChecker) inspectChange(ctx context.Context) (problem string, err error) {
	archive, err := c.packCheckedEdits(ctx)
	if hasCause(err, job.CauseTaskFailed) {
		return job.AsFailure(err).Reason, nil
	}
	if err != nil {
		return "", err
	}
	edits, startTree, err := c.decodeEdits(archive)
	if err != nil {
		return "", err
	}
	scanner := admission.ArtifactScanner{Store: c.store, StartTree: startTree, Declared: c.assignment.TaskInput().Task.ListFiles()}
	for _, e := range edits {
		if err := scanner.Scan(e.Path, e.Content); err != nil {
			return "", err
		}
	}
	if artifacts := scanner.Artifacts(); len(artifacts) > 0 {
		return "it adds what looks like build output, dependencies or local settings: " + job.SummarizeNames(artifacts), nil
	}
	return "", nil
}

// revertAfter implements agent.AttemptInput.RevertAfter.
func (c changeChecker) revertAfter(ctx context.Context, run func() error) error {
	snapshot, err := c.worktree.CollectEdits(ctx)
	c.worktree.InvalidateStatus()
	if err != nil {
		return convertInvalidChangeError(err)
	}
	err = run()
	if ctx.Err() != nil {
		return err
	}
	return cmp.Or(convertInvalidChangeError(c.worktree.RevertTo(ctx, snapshot)), err)
}

// convertInvalidChangeError converts a *git.InvalidChangeError to a task failure, and returns any other err unchanged.
func convertInvalidChangeError(err error) error {
	if _, isInvalid := errors.AsType[*git.InvalidChangeError](err); isInvalid {
		return job.Failf(job.CauseTaskFailed, "%v", err)
	}
	return err
}

func (env *jobEnvironment) newChangeChecker() changeChecker {
	return changeChecker{assignment: env.job.Assignment, store: env.store, worktree: env.workspace.Worktree, packEdits: env.packEdits}
}
