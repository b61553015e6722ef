package submission

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/muster/muster/shared/git/checkout"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

// Source is one repository of a mission, and the mission as loaded with that repository's defaults.
type Source struct {
	// Name is the repository's key under repos, or empty if the mission has no such key.
	Name     string
	Checkout *checkout.Checkout
	*spec.Mission
}

// applyRepoOverrides returns a copy of the mission with the settings of the source's entry under repos.
func (s Source) applyRepoOverrides() *spec.Mission {
	repoSpec := *s.Mission
	s.Repos[s.Name].ApplyTo(&repoSpec)
	return &repoSpec
}

// loadSources loads the mission once for each of its repositories. The current repository, if it is one of them, is first.
func (l *inputLoader) loadSources(ctx context.Context) ([]Source, error) {
	current, findErr := checkout.Find(ctx, l.Directory)
	missionSpec, err := l.loadWithDefaults(current)
	if err != nil {
		return nil, err
	}
	if len(missionSpec.Repos) == 0 {
		return []Source{{Checkout: current, Mission: missionSpec}}, NewInputError(findErr)
	}
	l.notes = nil // the current repository may not be part of the mission
	var sources []Source
	defaultRepo := ""
	for _, name := range slices.Sorted(maps.Keys(missionSpec.Repos)) {
		source, err := l.loadSource(ctx, name, missionSpec.Repos[name].Path)
		if err != nil {
			return nil, job.Refusef("repos: %s: %v", name, err)
		}
		duplicateIndex := slices.IndexFunc(sources, func(other Source) bool { return other.Checkout.ID == source.Checkout.ID })
		if duplicateIndex >= 0 {
			return nil, job.Refusef("repos: %s and %s are the same repository", sources[duplicateIndex].Name, name)
		}
		if len(missionSpec.Repos) == 1 || current != nil && current.ID == source.Checkout.ID {
			sources = slices.Insert(sources, 0, source)
			defaultRepo = name
		} else {
			sources = append(sources, source)
		}
	}
	return sources, assignDefaultRepo(sources[0].Tasks, defaultRepo)
}

// loadSource loads the mission for the repository at path, which may start with ~/ or be relative to the mission file.
func (l *inputLoader) loadSource(ctx context.Context, name, path string) (Source, error) {
	if relativePath, found := strings.CutPrefix(path, "~/"); found {
		path = filepath.Join(os.Getenv("HOME"), relativePath)
	} else if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(l.Path), path)
	}
	if _, err := os.Stat(path); err != nil {
		return Source{}, job.Refusef("the directory %s does not exist: clone the repository, and give its path from the mission file", path)
	}
	userCheckout, err := checkout.Find(ctx, path)
	if err != nil {
		return Source{}, err
	}
	missionSpec, err := l.loadWithDefaults(userCheckout)
	if err != nil {
		return Source{}, err
	}
	return Source{Name: name, Checkout: userCheckout, Mission: missionSpec}, nil
}

// assignDefaultRepo sets Repo to defaultRepo in each task that has none. It fails if both are empty.
func assignDefaultRepo(tasks []spec.Task, defaultRepo string) error {
	for i := range tasks {
		task := &tasks[i]
		task.Repo = cmp.Or(task.Repo, defaultRepo)
		if task.Repo == "" {
			return job.Refusef("task %s names no repo, and the working directory is in none of the mission's repos: give it one", task.ID)
		}
	}
	return nil
}
