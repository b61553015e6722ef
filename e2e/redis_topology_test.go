package e2e

import (
	"testing"

	"github.com/muster/muster/e2e/redistest"
)

func TestFleetLandsTasksAcrossARedisFailover(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T) (url string, master redistest.Server){
		"cluster": func(t *testing.T) (string, redistest.Server) {
			cluster := redistest.StartCluster(t)
			return cluster.GetURL(cluster.Masters[1]), cluster.Masters[0]
		},
		"sentinel": func(t *testing.T) (string, redistest.Server) {
			topology := redistest.StartSentinel(t)
			return topology.GetURL(topology.Sentinel) + "?master_name=" + redistest.MasterName, topology.Masters[0]
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url, master := start(t)
			f := newFleet(t)
			f.redisURL = url
			f.startRole(nil, "coordinator")
			f.startRole(nil, "worker")
			h := f.configureClient(newHarness(t))
			mission := h.writeMission(`[{task_id: A, run: echo a >> f, affected_files: f}, {task_id: B, run: echo b >> f, affected_files: f}]`)
			requireNoError(t, h.runForStatus(0, "run", "-f", mission).checkStates("A=landed/1", "B=landed/1"))
			master.Kill()
			requireNoError(t, h.runForStatus(0, "run", "-f", mission).checkStates("A=landed/1", "B=landed/1"))
		})
	}
}
