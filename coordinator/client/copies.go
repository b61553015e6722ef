package client

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/git/checkout"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/pathset"
	"github.com/muster/muster/shared/redact"
)

// Copied files are written for every job, so the limits suit configuration files and not dependencies.
const (
	maxCopyBytes = 16 << 20
	maxCopyFiles = 1000
)

var errCopyLimitExceeded = errors.New("the files are over the limit of 16 MiB or 1,000 files: download or build large files in setup")

// uploadCopies stores the files that match the target's copy setting, for the mission's workers.
func (c *Client) uploadCopies(ctx context.Context, missionID string, target *mission.Target, userCheckout *checkout.Checkout) error {
	if len(target.Settings.Copy) == 0 {
		return nil
	}
	copies, err := readCopies(ctx, userCheckout, target.Settings.Copy)
	if err != nil {
		return job.Refusef("%scopy: %v", FormatRepoPrefix(target), err)
	}
	if err := classifySecrets(ctx, userCheckout, target.Base, copies); err != nil {
		return err
	}
	return c.bus.PutCopies(ctx, missionID, target.Repo, copies)
}

func readCopies(ctx context.Context, userCheckout *checkout.Checkout, patterns []string) (*job.CopiedFiles, error) {
	var paths []string
	for _, pattern := range patterns {
		found, err := listIgnoredFiles(ctx, userCheckout, pattern)
		if err != nil {
			return nil, err
		}
		paths = append(paths, found...)
	}
	slices.Sort(paths)
	copies := &job.CopiedFiles{}
	remainingBytes := int64(maxCopyBytes)
	for i, path := range slices.Compact(paths) {
		name := filepath.Join(userCheckout.Root, path)
		info, err := os.Stat(name)
		switch {
		case err != nil:
			return nil, err
		case !info.Mode().IsRegular():
			return nil, fmt.Errorf("%s is not a regular file, nor a link to one", path)
		case info.Size() > remainingBytes || i >= maxCopyFiles:
			return nil, errCopyLimitExceeded
		}
		content, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		remainingBytes -= info.Size()
		copies.Files = append(copies.Files, job.CopiedFile{Path: path, Executable: info.Mode()&0o100 != 0, Content: content})
	}
	return copies, nil
}

func listIgnoredFiles(ctx context.Context, userCheckout *checkout.Checkout, pattern string) ([]string, error) {
	files, err := listMatchingFiles(os.DirFS(userCheckout.Root), pattern)
	if err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("there is no file %s in %s: create it, or remove it from the copy list", pattern, userCheckout.Root)
	}
	ignored, err := userCheckout.FilterIgnored(ctx, files)
	if err == nil && len(ignored) == 0 {
		err = fmt.Errorf("git does not ignore %s, and only ignored files are copied: add it to .gitignore or, if it is committed, remove it from the copy list", pattern)
	}
	return ignored, err
}

// listMatchingFiles returns the files that match pattern, and all files under the directories that match it.
func listMatchingFiles(root fs.FS, pattern string) (files []string, err error) {
	matches := []string{filepath.Clean(pattern)}
	if _, err := fs.Lstat(root, matches[0]); err != nil {
		matches, err = doublestar.Glob(root, matches[0], doublestar.WithNoFollow())
		if err != nil {
			return nil, err
		}
	}
	for _, match := range matches {
		err = errors.Join(err, fs.WalkDir(root, match, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && pathset.CheckPath(path) == nil {
				files = append(files, path)
			}
			return err
		}))
	}
	return files, err
}

// classifySecrets sets the forbidden and redacted values of copies. It exempts values that the commit base already
// contains, as in .env.example, because a model must be able to read them there, and a task to write them.
func classifySecrets(ctx context.Context, userCheckout *checkout.Checkout, base string, copies *job.CopiedFiles) error {
	var texts []string
	isAlwaysSecret := map[string]bool{}
	for _, file := range copies.Files {
		for _, value := range redact.ExtractFileSecrets(file.Content) {
			texts = append(texts, value.Text)
			isAlwaysSecret[value.Text] = isAlwaysSecret[value.Text] || value.AlwaysSecret
		}
	}
	slices.Sort(texts)
	texts = slices.Compact(texts)
	isPublic, err := userCheckout.FindTexts(ctx, base, texts)
	for _, text := range texts {
		if !isPublic[text] {
			copies.ForbiddenValues = append(copies.ForbiddenValues, text)
		}
		if !isPublic[text] || isAlwaysSecret[text] {
			copies.RedactedValues = append(copies.RedactedValues, text)
		}
	}
	return err
}
