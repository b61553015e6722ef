package maintenance

import (
	"context"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/muster/muster/coordinator"
	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/submission"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/git/checkout"
	"github.com/muster/muster/shared/mirror"
	"github.com/muster/muster/shared/spec"
)

// fixture is a state directory, a repository and a coordinator, with no worker.
type fixture struct {
	t              *testing.T
	ctx            context.Context
	stateDirectory string
	bus            *bus.Bus
	client         *client.Client
	coordinator    *coordinator.Coordinator
	checkout       *checkout.Checkout
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	f := &fixture{t: t, ctx: t.Context(), stateDirectory: filepath.Join(t.TempDir(), "state")}
	initRepo := exec.Command("sh", "-c", "git init -q && git config user.name Test && git config user.email test@example.com && git commit -q --no-gpg-sign --allow-empty -m base")
	initRepo.Dir = t.TempDir()
	requireNoError(t, initRepo.Run())
	var err error
	f.checkout, err = checkout.Find(f.ctx, initRepo.Dir)
	requireNoError(t, err)
	f.bus, err = bus.OpenEmbedded(f.ctx, f.stateDirectory)
	requireNoError(t, err)
	t.Cleanup(f.bus.Close)
	mirrors := mirror.NewSet(f.bus, f.stateDirectory)
	t.Cleanup(mirrors.Close)
	f.client = client.New(f.bus)
	f.coordinator, err = coordinator.Start(f.ctx, f.bus, mirrors)
	requireNoError(t, err)
	t.Cleanup(f.coordinator.Stop)
	return f
}

// submitMission submits a mission with two independent tasks, and returns its id.
func (f *fixture) submitMission(branch string) string {
	f.t.Helper()
	missionSpec := &spec.Mission{Branch: branch, Tasks: []spec.Task{{ID: "A", Title: "A", Run: "true"}, {ID: "B", Title: "B", Run: "true"}}}
	draft, err := submission.NewDraft(f.ctx, []submission.Source{{Checkout: f.checkout, Mission: missionSpec}}, submission.Options{})
	requireNoError(f.t, err)
	requireNoError(f.t, f.client.Submit(f.ctx, &draft.SubmitRequest))
	return draft.Config.ID
}

func (f *fixture) cancelMission(id string) {
	f.t.Helper()
	requireNoError(f.t, f.client.Cancel(f.ctx, client.CancelRequest{MissionID: id}))
}

func (f *fixture) loadMission(id string) *mission.Mission {
	f.t.Helper()
	m, err := f.client.LoadMission(f.ctx, id)
	requireNoError(f.t, err)
	return m
}
