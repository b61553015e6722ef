//go:build chaos

package e2e

import (
	"fmt"
	"net"
	"strings"
	"testing"
)

const (
	clusterPassword     = "made-up-password"
	memberDiskMegabytes = 400
)

// member is a process of a cluster. It can be restarted with the same state directory.
type member struct {
	kind    string
	harness *testHarness
	// disk holds the state of every member but Redis.
	disk smallDisk
	args []string
	*process
	// proxies carry its connections to the NATS and Redis servers.
	proxies []*proxy
}

func (m *member) startProcess() { m.process = m.harness.startProcess(m.args[0], m.args[1:]...) }

// cluster is three NATS servers, Redis, two coordinators, a planner and four workers.
type cluster struct {
	t             *testing.T
	members       []*member
	natsAddresses []string
	redisAddress  string
}

func newCluster(t *testing.T, modelEnv []string) *cluster {
	c := &cluster{t: t, redisAddress: findFreeAddress(t)}
	var routes []string
	for range 3 {
		c.natsAddresses = append(c.natsAddresses, findFreeAddress(t))
		routes = append(routes, findFreeAddress(t))
	}
	for i := range 3 {
		m := newHarnessWithoutRepo(t)
		disk := mountSmallDisk(m, memberDiskMegabytes)
		m.writeFiles("nats.conf", fmt.Sprintf(`server_name: n%d
			listen: %q
			authorization {user: muster, password: %q}
			jetstream {store_dir: %q, sync_interval: always}
			cluster {name: test, listen: %q, no_advertise: true, routes: ["nats://%s"]}`,
			i, c.natsAddresses[i], clusterPassword, m.getStatePath(), routes[i], strings.Join(routes, `", "nats://`)))
		c.startMember(&member{kind: "nats", harness: m, disk: disk, args: []string{"nats-server", "-c", "nats.conf"}})
	}
	_, port, _ := net.SplitHostPort(c.redisAddress)
	c.startMember(&member{kind: "redis", harness: newHarnessWithoutRepo(t), args: []string{"redis-server", "--bind", "127.0.0.1", "--port", port, "--requirepass", clusterPassword, "--save", ""}})
	for _, m := range c.members[:3] {
		m.waitForStderr("Server is ready")
	}
	for _, role := range []string{"coordinator", "coordinator", "planner", "worker", "worker", "worker", "worker"} {
		m := &member{kind: role, args: []string{"muster", role}}
		var urls []string
		for _, address := range append(c.natsAddresses, c.redisAddress) {
			m.proxies = append(m.proxies, newProxy(t, address))
			urls = append(urls, m.proxies[len(m.proxies)-1].address)
		}
		m.harness = newHarnessWithoutRepo(t, append(modelEnv, formatNATSVariable(urls[:3]), "MUSTER_REDIS_URL=redis://:"+clusterPassword+"@"+urls[3])...)
		m.disk = mountSmallDisk(m.harness, memberDiskMegabytes)
		if role == "worker" {
			m.args = append(m.args, "--slots", "3", "--gate-slots", "1", "--drain", "0s")
		}
		c.startMember(m).waitForStderr("ready")
	}
	return c
}

func (c *cluster) startMember(m *member) *member {
	m.startProcess()
	c.members = append(c.members, m)
	return m
}

func formatNATSVariable(addresses []string) string {
	prefix := "nats://muster:" + clusterPassword + "@"
	return "MUSTER_NATS_URL=" + prefix + strings.Join(addresses, ","+prefix)
}
