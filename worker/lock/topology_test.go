package lock

import (
	"fmt"
	"strings"
	"testing"

	"github.com/muster/muster/e2e/redistest"
)

// scopeCount is enough for every master of a cluster to hold some scopes.
const scopeCount = 20

func newLeaseInScope(scope int, token int64) Lease {
	l := newLease(token, "a")
	l.Scope = fmt.Sprint("mission", scope, "/repo")
	return l
}

// checkLeasesSurviveFailover uses two clients, so that exclusion cannot come from a client's own state.
func checkLeasesSurviveFailover(t *testing.T, url string, master redistest.Server) {
	holder := fixture{t, openTestRedis(t, url)}
	contender := fixture{t, openTestRedis(t, url)}
	for scope := range scopeCount {
		holder.expectAcquired(newLeaseInScope(scope, 1))
		contender.expectConflict(newLeaseInScope(scope, 2), "a", "T1")
	}
	contender.waitForLeaseCount(scopeCount)

	master.Kill()
	for scope := range scopeCount {
		waitUntil(t, "a renewal after the failover", func() bool { return holder.store.Acquire(t.Context(), newLeaseInScope(scope, 1)) == nil })
	}
	contender.waitForLeaseCount(scopeCount)
	for scope := range scopeCount {
		contender.expectConflict(newLeaseInScope(scope, 2), "a", "T1")
		holder.releaseLease(newLeaseInScope(scope, 1))
	}
	contender.waitForLeaseCount(0)
}

func TestClusterIsDetectedAndSurvivesFailover(t *testing.T) {
	t.Parallel()
	cluster := redistest.StartCluster(t)
	withSecondSeed := fixture{t, openTestRedis(t, cluster.GetURL(cluster.Masters[0])+"?addr="+cluster.Masters[1].Address)}
	withSecondSeed.waitForLeaseCount(0)
	checkLeasesSurviveFailover(t, cluster.GetURL(cluster.Masters[0]), cluster.Masters[0])
}

func TestSentinelFollowsFailover(t *testing.T) {
	t.Parallel()
	topology := redistest.StartSentinel(t)
	for url, expected := range map[string]string{
		topology.GetURL(topology.Sentinel): "master_name",
		topology.GetURL(topology.Replica):  "READONLY",
	} {
		_, err := OpenRedis(t.Context(), url)
		if err == nil || !strings.Contains(err.Error(), expected) || strings.Contains(err.Error(), topology.Password) {
			t.Errorf("got %v; expected an error with %q and no password", err, expected)
		}
	}
	checkLeasesSurviveFailover(t, topology.GetURL(topology.Sentinel)+"?master_name="+redistest.MasterName, topology.Masters[0])
}
