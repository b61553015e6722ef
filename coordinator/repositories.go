package coordinator

import (
	"context"
	"time"

	"github.com/muster/muster/coordinator/commitbuilder"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/git/store"
	"github.com/muster/muster/shared/job"
)

// repository is the local mirror in which the commits for one of a mission's targets are built.
type repository struct {
	base    string
	store   *store.Store
	builder *commitbuilder.Builder
	// openedAt is when the owner began to rely on the mirror's objects.
	openedAt time.Time
}

// openRepositories fills o.repos, and fetches each base commit that the mirrors lack.
func (o *owner) openRepositories(ctx context.Context, config mission.Config) error {
	o.repos = map[string]*repository{}
	for _, target := range config.Targets() {
		// It is registered first, so that repairMirrors finds a mirror that fails to open.
		repo := &repository{base: target.Base, openedAt: time.Now()}
		o.repos[target.Repo] = repo
		var err error
		repo.store, err = o.mirrors.Open(ctx, target.Repo, target.Base)
		if err != nil {
			return err
		}
		targetConfig := config
		targetConfig.Target = *target
		repo.builder = commitbuilder.New(repo.store, targetConfig)
	}
	return nil
}

// getRepository refuses an id that is not one of the mission's repositories.
func (o *owner) getRepository(id string) (*repository, error) {
	repo := o.repos[id]
	if repo == nil {
		return nil, job.Refusef("mission %s does not work in the repository %q", o.id, id)
	}
	return repo, nil
}
