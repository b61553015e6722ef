package worker

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/redact"
)

// fetchCopies downloads the files of the mission's copy key. They are in a workspace only while a job runs, so none
// remains when its mission ends.
func (env *jobEnvironment) fetchCopies(ctx context.Context) error {
	j := env.job
	if len(j.Hooks.Copy) == 0 {
		return nil
	}
	copies, err := env.worker.copyStore.GetCopies(ctx, j.MissionID, j.Repo)
	if errors.Is(err, bus.ErrNotFound) {
		return job.Failf(job.CauseFatal, "the copied files (%s) are missing from the object store, as after a restore: muster resume in the repository sends them again", job.SummarizeNames(j.Hooks.Copy))
	}
	if err != nil {
		return err
	}
	j.AddSecrets(slices.Concat(copies.RedactedValues, redact.ListJSONEncodings(copies.RedactedValues))...)
	tracked, err := env.store.OpenFS(j.StartCommit)
	if err != nil {
		return err
	}
	// A tracked file takes precedence, because a gate must test the commit's own files.
	copies.Files = slices.DeleteFunc(copies.Files, func(file job.CopiedFile) bool { return fileExists(tracked, file.Path) })
	env.copies = copies
	env.copyTime = time.Now()
	return nil
}

// containsSecret reports whether content equals a copied file, or contains one of its secret values.
func (env *jobEnvironment) containsSecret(content []byte) bool {
	return env.isCopy(content) || slices.ContainsFunc(env.copies.ForbiddenValues, func(secret string) bool { return bytes.Contains(content, []byte(secret)) })
}

// packageContainsSecret is containsSecret for installed packages. It ignores values without a digit, because packages
// contain many ordinary words and service addresses.
func (env *jobEnvironment) packageContainsSecret(content []byte) bool {
	return env.isCopy(content) || slices.ContainsFunc(env.copies.ForbiddenValues, func(secret string) bool {
		return strings.ContainsFunc(secret, unicode.IsDigit) && bytes.Contains(content, []byte(secret))
	})
}

// isCopy reports whether content equals a copied file. It is false if the commit has the same content, as when .env is
// a copy of .env.example.
func (env *jobEnvironment) isCopy(content []byte) bool {
	const maxTrivialSize = 16
	return len(content) > maxTrivialSize && slices.ContainsFunc(env.copies.Files, func(file job.CopiedFile) bool { return bytes.Equal(file.Content, content) }) &&
		!env.workspace.HasTrackedContent(content)
}

// excludeCopiedFiles removes the copied files from edits, since a task may have removed them from .gitignore. It
// rejects edits that contain their secrets, because even a failed attempt's edits are stored in the log.
func (env *jobEnvironment) excludeCopiedFiles(edits []git.Edit) ([]git.Edit, error) {
	edits = slices.DeleteFunc(edits, func(e git.Edit) bool {
		return slices.ContainsFunc(env.copies.Files, func(file job.CopiedFile) bool { return file.Path == e.Path })
	})
	var leaks []string
	for _, e := range edits {
		if env.containsSecret(e.Content) || env.containsSecret([]byte(e.Path)) {
			leaks = append(leaks, e.Path)
		}
	}
	if leaks != nil {
		return nil, job.Failf(job.CauseTaskFailed, "the change puts a secret from a copied file (%s) into %s: read it from there at run time",
			job.SummarizeNames(env.job.Hooks.Copy), job.SummarizeNames(leaks))
	}
	return edits, nil
}

// listSecretFiles returns the copied files, and those that setup derived from them.
func (env *jobEnvironment) listSecretFiles() []job.CopiedFile {
	return slices.Concat(env.snapshot.GetDerivedFiles(), env.copies.Files)
}

// removeCopies also removes the job's files outside the checkout. After an error, the workspace may still hold secrets.
func (env *jobEnvironment) removeCopies() error {
	if len(env.copies.Files) == 0 {
		return env.workspace.ClearJobFiles()
	}
	return env.workspace.RemoveSecrets(context.Background(), env.checkout, env.listSecretFiles(), env.copyTime)
}
