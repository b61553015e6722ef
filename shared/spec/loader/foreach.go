package loader

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/muster/muster/shared/pathset"
	"github.com/muster/muster/shared/spec"
	"github.com/muster/muster/shared/truncate"
)

const (
	placeholder = "{file}"
	groupPrefix = "every task of "
	// maxExpandedBytes bounds the total size of the tasks that a small file can expand to.
	maxExpandedBytes = 64 << 20
	// maxCommandBytes is just under the Linux limit for one argument.
	maxCommandBytes = 127 << 10
)

var errExpansionTooLarge = errors.New("the tasks are over the limit of 64 MiB; use batch, or put long text in a file of the repository")

// formatGroupName returns the name that every task of the for_each id creates. A dependent lists it in uses, because a
// list of all their IDs could exceed the size limit of a task.
func formatGroupName(id string) string { return groupPrefix + id }

// dependOnGroups replaces each dependency on an expanded for_each task by a dependency on all of its tasks.
func dependOnGroups(tasks, expanded []spec.Task) {
	creators := spec.IndexCreators(expanded)
	for i := range tasks {
		t := &tasks[i]
		isGroup := func(id string) bool { return creators[formatGroupName(id)] != nil }
		if !slices.ContainsFunc(t.DependsOn, isGroup) {
			continue
		}
		for _, id := range t.DependsOn {
			if isGroup(id) {
				t.Uses = append(slices.Clip(t.Uses), formatGroupName(id))
			}
		}
		t.DependsOn = slices.DeleteFunc(slices.Clone(t.DependsOn), isGroup)
	}
}

// ExpandForEach replaces each for_each task by one task for each batch of matching files. listFiles returns the files
// of the named repository, and existing holds the tasks that the mission already has.
func ExpandForEach(tasks, existing []spec.Task, listFiles func(repo string) ([]string, error)) ([]spec.Task, error) {
	if !slices.ContainsFunc(tasks, spec.Task.HasForEach) {
		return tasks, nil
	}
	x := &expansion{usedIDs: map[string]bool{}, taskCapacity: spec.MaxTaskCount - len(existing)}
	for _, t := range slices.Concat(existing, tasks) {
		x.usedIDs[strings.ToLower(t.ID)] = true
	}
	filesByRepo := map[string][]string{}
	for _, t := range tasks {
		if !t.HasForEach() {
			x.tasks = append(x.tasks, t)
			continue
		}
		var err error
		if filesByRepo[t.Repo] == nil {
			filesByRepo[t.Repo], err = listFiles(t.Repo)
		}
		if err == nil {
			err = x.expandTask(t, filesByRepo[t.Repo])
		}
		if err != nil {
			return nil, fmt.Errorf("for_each of task %s: %w", spec.QuoteText(t.ID), err)
		}
	}
	dependOnGroups(x.tasks, x.tasks)
	x.addBarriers(existing)
	return x.tasks, spec.CheckAddedTasks(existing, x.tasks)
}

type expansion struct {
	tasks []spec.Task
	// usedIDs holds the IDs in use, in lower case.
	usedIDs                  map[string]bool
	taskCapacity, totalBytes int
}

func (x *expansion) expandTask(t spec.Task, repoFiles []string) error {
	files := slices.DeleteFunc(slices.Clone(repoFiles), func(file string) bool { return !pathset.Match(t.ForEach, file) })
	batchSize := max(t.Batch, 1)
	if len(files) == 0 {
		return fmt.Errorf("no committed file matches %s; patterns start at the repository's root, and ** crosses directories", spec.QuoteText(strings.Join(t.ForEach, ", ")))
	}
	if count := len(x.tasks) + (len(files)+batchSize-1)/batchSize; count > x.taskCapacity {
		return fmt.Errorf(spec.TooManyTasksFormat+"; group files with batch", count+spec.MaxTaskCount-x.taskCapacity)
	}
	if i := slices.IndexFunc(files, func(file string) bool { return !utf8.ValidString(file) }); i >= 0 {
		return fmt.Errorf("the name %q is not UTF-8; rename the file, or exclude it", files[i])
	}
	if encoded, _ := json.Marshal(t); len(encoded)*(len(files)/batchSize) > maxExpandedBytes {
		return errExpansionTooLarge
	}
	template := newTaskTemplate(t)
	for batch := range slices.Chunk(files, batchSize) {
		expanded, err := template.instantiateTask(batch)
		if err != nil {
			return err
		}
		expanded.ID = x.allocateID(t.ID + "/" + batch[0])
		stored, _ := json.Marshal(expanded)
		x.totalBytes += len(stored)
		switch {
		case len(stored) > maxTaskBytes:
			return fmt.Errorf(taskTooLargeFormat+"; use a smaller batch", spec.QuoteText(expanded.ID))
		case max(len(expanded.Run), len(expanded.Validation.TestCommand)) > maxCommandBytes:
			return fmt.Errorf("a command of task %s is over the limit of 127 KiB; use a smaller batch", spec.QuoteText(expanded.ID))
		case x.totalBytes > maxExpandedBytes:
			return errExpansionTooLarge
		}
		x.tasks = append(x.tasks, expanded)
	}
	return nil
}

// allocateID returns preferred or, if that is in use or invalid, a prefix of it with a digest.
func (x *expansion) allocateID(preferred string) string {
	id := preferred
	for attempt := 0; ; attempt++ {
		if valid, _ := normalizeID(id); valid == id && !x.usedIDs[strings.ToLower(id)] {
			x.usedIDs[strings.ToLower(id)] = true
			return id
		}
		prefix := strings.Map(func(r rune) rune {
			if isUnprintable(r) {
				return '_'
			}
			return r
		}, preferred)
		digest := sha256.Sum256(fmt.Append(nil, preferred, attempt))
		id = fmt.Sprintf("%s~%x", truncate.KeepPrefix(prefix, spec.MaxIDBytes-9, ""), digest[:4])
	}
}
