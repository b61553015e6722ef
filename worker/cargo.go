package worker

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/muster/muster/worker/cache"
	"github.com/muster/muster/worker/ecosystem"
	"github.com/muster/muster/worker/workspace"
)

// getCargoArtifacts returns the directory that holds the compiled dependencies of a Rust project, laid out as a
// checkout. Attempts cannot write it.
func (env *jobEnvironment) getCargoArtifacts() string {
	return filepath.Join(env.worker.workspaces.GetGateCache(env.job.Repo), "cargo-artifacts")
}

// addCargoArtifacts adds the compiled dependencies of earlier gate runs and of the user's checkout to installation.
func (env *jobEnvironment) addCargoArtifacts(installation *workspace.Installation) {
	if !env.workspace.IsTracked("Cargo.toml") {
		return
	}
	j := env.job
	// The user's artifacts contain the path of the user's CARGO_HOME, which jobs have only with mounts.
	if env.worker.usesMounts() && j.Checkout != "" {
		importOnce := sync.OnceFunc(func() {
			if err := env.collectCargoProfiles(j.Checkout, listOwnProfiles(j.Checkout)); err != nil {
				j.Logger().Debug("a part of the checkout's compiled crates was not imported", "error", err)
			}
		})
		if earlier, found, _ := env.worker.cargoImports.PeekOrAdd(j.MissionID+"/"+j.Repo, importOnce); found {
			importOnce = earlier
		}
		importOnce()
	}
	installation.CacheDirectory = env.getCargoArtifacts()
	installation.CachedRoots = slices.DeleteFunc(cache.ListCargoProfiles(installation.CacheDirectory), func(profile string) bool {
		// A copy could become a part of an attempt's change.
		return !env.handler.verifiesCommit && (installation.CanMount == nil || !installation.CanMount(profile))
	})
}

// collectCargoArtifacts saves the dependencies that a gate run compiled.
func (env *jobEnvironment) collectCargoArtifacts() error {
	if !env.workspace.IsTracked("Cargo.toml") {
		return nil
	}
	profiles := listOwnProfiles(env.workspace.Dir)
	for _, overlay := range env.workspace.Overlays {
		if slices.Contains(cache.ListCargoProfiles(env.getCargoArtifacts()), overlay.Target) {
			profiles[overlay.Target] = overlay.Source
		}
	}
	return env.collectCargoProfiles(env.workspace.Dir, profiles)
}

// listOwnProfiles returns the paths of a checkout's profile directories, by their relative names.
func listOwnProfiles(checkout string) map[string]string {
	profiles := map[string]string{}
	if info, err := os.Lstat(filepath.Join(checkout, "target")); err == nil && info.IsDir() {
		for _, profile := range cache.ListCargoProfiles(checkout) {
			profiles[profile] = filepath.Join(checkout, profile)
		}
	}
	return profiles
}

func (env *jobEnvironment) collectCargoProfiles(checkout string, profiles map[string]string) error {
	lockPath := filepath.Join(checkout, "Cargo.lock")
	if info, _ := os.Lstat(lockPath); info == nil || !info.Mode().IsRegular() {
		return nil
	}
	lockFile, err := os.ReadFile(lockPath)
	crates := ecosystem.ListDownloadedCrates(lockFile)
	for profile, source := range profiles {
		err = errors.Join(err, cache.CollectCargoArtifacts(source, filepath.Join(env.getCargoArtifacts(), profile), crates))
	}
	return err
}
