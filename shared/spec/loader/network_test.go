package loader

import (
	"testing"

	"github.com/muster/muster/shared/spec/spectest"
)

func TestNetworkEntriesAreCanonical(t *testing.T) {
	mission := mustLoad(t, `{goal: x, network: [API.example.com, "*.example.org", "127.0.0.1:5432"]}`)
	spectest.AssertEqual(t, mission.Network, []string{"api.example.com", "*.example.org", "localhost:5432"})
	spectest.AssertEqual(t, mustLoad(t, "{goal: x, network: open}").Network, []string{"open"})
}

func TestInvalidNetworkEntriesAreReported(t *testing.T) {
	_, err := loadText(`{goal: x, network: ["https://example.com/v1", localhost]}`)
	spectest.AssertErrors(t, err, "network…is a URL", "network…needs a port")
}

func TestRepositoryNetworkReplacesTheMissions(t *testing.T) {
	mission := mustLoad(t, "{goal: x, network: open, repos: {api: {path: ../api, network: []}}}")
	mission.Repos["api"].ApplyTo(mission)
	spectest.AssertEqual(t, mission.Network, []string{})
}
