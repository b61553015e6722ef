package submission

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/muster/muster/shared/git/checkout"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
	"github.com/muster/muster/shared/spec/loader"
)

// Input specifies where a mission is loaded from.
type Input struct {
	// Directory is where the search for the current repository starts. Empty means the working directory.
	Directory string
	// Path is the mission file, "-" for standard input, or empty if Flags specify the whole mission.
	Path string
	// File, if not nil, is the mission file's content, and Path is not read.
	File    *loader.File
	Flags   loader.Flags
	Options Options
}

// placeholderFlags supply a goal, so that a defaults file can be loaded without a mission.
var placeholderFlags = loader.Flags{Goal: "any"}

// inputLoader loads one Input with the defaults of one or more repositories.
type inputLoader struct {
	Input
	// notes describe the security-relevant settings of the defaults that were loaded.
	notes []string
}

// LoadDefaults returns the settings that a mission in userCheckout has if it specifies only a goal.
func LoadDefaults(userCheckout *checkout.Checkout) (*spec.Mission, error) {
	l := &inputLoader{Input: Input{Flags: placeholderFlags}}
	return l.loadWithDefaults(userCheckout)
}

// LoadDraft loads and expands a mission, and resolves it against its repositories.
func LoadDraft(ctx context.Context, input Input) (*Draft, error) {
	l := &inputLoader{Input: input}
	sources, err := l.loadExpandedSources(ctx)
	if err != nil {
		return nil, err
	}
	draft, err := NewDraft(ctx, sources, input.Options)
	if err != nil {
		return nil, err
	}
	draft.Notes = slices.Concat(l.notes, draft.Notes)
	return draft, nil
}

// LoadExpanded loads a mission with all of its tasks. It requires a repository only if a task has for_each.
func LoadExpanded(ctx context.Context, input Input) (*spec.Mission, error) {
	l := &inputLoader{Input: input}
	userCheckout, _ := checkout.Find(ctx, input.Directory) // outside a repository there are no defaults
	missionSpec, err := l.loadWithDefaults(userCheckout)
	if err != nil || !slices.ContainsFunc(missionSpec.Tasks, spec.Task.HasForEach) {
		return missionSpec, err
	}
	sources, err := l.loadExpandedSources(ctx)
	if err != nil {
		return nil, err
	}
	return sources[0].Mission, nil
}

// loadWithDefaults loads the mission on top of the defaults of userCheckout, which is nil outside a repository.
func (l *inputLoader) loadWithDefaults(userCheckout *checkout.Checkout) (*spec.Mission, error) {
	if userCheckout == nil {
		return l.loadSpec(loader.File{}, nil)
	}
	defaults, err := readDefaultsFile(userCheckout.Root)
	if err != nil {
		return nil, err
	}
	notes, err := checkDefaultsPolicy(defaults)
	if _, isInvalid := errors.AsType[*invalidDefaultsError](err); isInvalid {
		_, loadErr := l.loadSpec(defaults, nil) // this also lists the errors of the mission file
		return nil, cmp.Or(loadErr, NewInputError(err))
	}
	if err != nil {
		return nil, err
	}
	for _, note := range notes {
		if !slices.Contains(l.notes, note) {
			l.notes = append(l.notes, note)
		}
	}
	return l.loadSpec(defaults, nil)
}

// readDefaultsFile reads .muster.yaml in root. The result's Data is nil if the file does not exist.
func readDefaultsFile(root string) (loader.File, error) {
	file, err := loader.ReadFile(filepath.Join(root, spec.DefaultsFileName))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return file, NewInputError(err)
	}
	file.Name = spec.DefaultsFileName
	if _, err := os.Stat(filepath.Join(root, ".muster.yml")); err == nil && file.Data == nil {
		return file, job.Refusef("Muster reads its defaults from %s, not .muster.yml: rename the file", spec.DefaultsFileName)
	}
	return file, nil
}

// loadSpec merges defaults, the mission file and the flags. existingTasks is nil for a new mission.
func (l *inputLoader) loadSpec(defaults loader.File, existingTasks []spec.Task) (*spec.Mission, error) {
	if l.File == nil { // standard input can be read only once
		file, err := readMissionFile(l.Path)
		if err != nil {
			return nil, NewPathError(err, "a mission file")
		}
		l.File = &file
	}
	missionSpec, err := loader.Load(defaults, *l.File, l.Flags, existingTasks)
	return missionSpec, NewInputError(err)
}

func readMissionFile(path string) (loader.File, error) {
	switch path {
	case "":
		return loader.File{}, nil
	case "-":
		return loader.ReadFile("/dev/stdin")
	}
	return loader.ReadFile(path)
}
