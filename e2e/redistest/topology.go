package redistest

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
)

// MasterName is the name under which StartSentinel's Sentinel knows its master.
const MasterName = "locks"

const (
	clusterSlotCount = 16384
	formationTimeout = time.Minute
)

// Topology is a set of real servers that share one password.
type Topology struct {
	Password string
	Masters  []Server
	// Replica replicates Masters[0], and is promoted when that fails.
	Replica Server
	// Sentinel is zero in a cluster.
	Sentinel Server
}

// GetURL returns the URL of one of the servers.
func (topology Topology) GetURL(server Server) string {
	return "redis://:" + topology.Password + "@" + server.Address
}

// findProgram skips the test if there is no redis-server, since miniredis has neither replication nor clusters.
func findProgram(t testing.TB) string {
	t.Helper()
	program, err := exec.LookPath("redis-server")
	if err != nil && os.Getenv(requireVariable) != "" {
		t.Fatalf("%s is set, but: %v", requireVariable, err)
	}
	if err != nil {
		printFallbackNotice()
		t.Skip("this test needs redis-server on PATH")
	}
	return program
}

func (topology Topology) getReplicationConfig() string {
	return "masterauth " + topology.Password + "\nrepl-diskless-sync-delay 0\n"
}

// runCommand sends one command, and returns its reply as text.
func (topology Topology) runCommand(t testing.TB, server Server, command string) (string, error) {
	client := redis.NewClient(&redis.Options{Addr: server.Address, Password: topology.Password})
	defer client.Close()
	var args []any
	for word := range strings.FieldsSeq(command) {
		args = append(args, word)
	}
	reply, err := client.Do(t.Context(), args...).Result()
	return fmt.Sprint(reply), err
}

// waitUntilReply repeats command until its reply contains expected.
func (topology Topology) waitUntilReply(t testing.TB, server Server, command, expected string) {
	t.Helper()
	timeout := time.After(formationTimeout)
	for {
		reply, err := topology.runCommand(t, server, command)
		if err == nil && strings.Contains(reply, expected) {
			return
		}
		select {
		case <-timeout:
			t.Fatalf("%s on %s: reply %q and error %v, expected %q", command, server.Address, reply, err, expected)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// StartSentinel starts a master, its replica and one Sentinel.
func StartSentinel(t testing.TB) Topology {
	t.Helper()
	program := findProgram(t)
	topology := Topology{Password: rand.Text()}
	master := startServer(t, program, topology.Password, topology.getReplicationConfig)
	topology.Masters = []Server{master}
	host, port, _ := net.SplitHostPort(master.Address)
	topology.Replica = startServer(t, program, topology.Password, func() string {
		return topology.getReplicationConfig() + fmt.Sprintf("replicaof %s %s\n", host, port)
	})
	topology.waitUntilReply(t, topology.Replica, "INFO replication", "master_link_status:up")
	topology.Sentinel = startServer(t, program, topology.Password, func() string {
		return fmt.Sprintf("sentinel monitor %[1]s %s %s 1\nsentinel auth-pass %[1]s %[4]s\n"+
			"sentinel down-after-milliseconds %[1]s 2000\nsentinel failover-timeout %[1]s 5000\n", MasterName, host, port, topology.Password)
	}, "--sentinel")
	topology.waitUntilReply(t, topology.Sentinel, "SENTINEL REPLICAS "+MasterName, "master-link-status:ok")
	return topology
}

// StartCluster starts three masters, and a replica of the first.
func StartCluster(t testing.TB) Topology {
	t.Helper()
	const masterCount = 3
	program := findProgram(t)
	topology := Topology{Password: rand.Text()}
	var nodes []Server
	var meetCommands []string
	for range masterCount + 1 {
		var busPort int
		node := startServer(t, program, topology.Password, func() string {
			busPort = findFreePort(t)
			return topology.getReplicationConfig() + fmt.Sprintf("cluster-enabled yes\ncluster-port %d\ncluster-node-timeout 2000\n", busPort)
		})
		nodes = append(nodes, node)
		meetCommands = append(meetCommands, fmt.Sprintf("CLUSTER MEET %s %d", strings.Replace(node.Address, ":", " ", 1), busPort))
	}
	topology.Masters = slices.Clone(nodes[:masterCount])
	topology.Replica = nodes[masterCount]
	for i, master := range topology.Masters {
		slots := fmt.Sprintf("%d %d", i*clusterSlotCount/masterCount, (i+1)*clusterSlotCount/masterCount-1)
		topology.waitUntilReply(t, master, "CLUSTER ADDSLOTSRANGE "+slots, "OK")
	}
	for _, command := range meetCommands[1:] {
		topology.waitUntilReply(t, nodes[0], command, "OK")
	}
	masterID, err := topology.runCommand(t, nodes[0], "CLUSTER MYID")
	if err != nil {
		t.Fatal(err)
	}
	topology.waitUntilReply(t, topology.Replica, "CLUSTER REPLICATE "+masterID, "OK")
	topology.waitUntilReply(t, topology.Replica, "INFO replication", "master_link_status:up")
	for _, node := range nodes {
		topology.waitUntilReply(t, node, "CLUSTER INFO", "cluster_state:ok")
		topology.waitUntilReply(t, node, "CLUSTER NODES", "slave "+masterID)
	}
	return topology
}
