package e2e

import (
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nkeys"

	"github.com/muster/muster/coordinator/maintenance"
	"github.com/muster/muster/e2e/redistest"
)

// startDeployedFleet starts a NATS cluster with the configuration in deploy/, except for its addresses.
// Submitters and coordinators connect to one server, and workers to another.
func startDeployedFleet(t *testing.T) (owners, workers *fleet) {
	t.Helper()
	deployed, err := filepath.Abs("../deploy/nats")
	requireNoError(t, err)
	routes := []string{findFreeAddress(t), findFreeAddress(t), findFreeAddress(t)}
	var servers []*process
	for i, route := range routes {
		m := newHarnessWithoutRepo(t, "MUSTER_NATS_PASSWORD=made-up-one", "MUSTER_NATS_WORKER_PASSWORD=made-up-two", "NATS_ROUTE_PASSWORD=made-up",
			fmt.Sprint("NATS_NAME=n", i), `NATS_ROUTES=["nats://route:made-up@`+strings.Join(routes, `", "nats://route:made-up@`)+`"]`)
		m.runShell(fmt.Sprintf(`cp %q/accounts.conf . && sed -e '/^http:/d' -e 's|/data|data|' -e 's|port: 4222|listen: "127.0.0.1:-1"|' -e 's|port: 6222|listen: %q|' %[1]q/server.conf > server.conf`, deployed, route))
		servers = append(servers, m.startProcess("nats-server", "-c", "server.conf"))
	}
	newFleetAs := func(user string, server *process, redis string) *fleet {
		return &fleet{t: t, natsURL: "nats://" + user + "@" + getNATSAddress(server.waitForStderr("metadata leader")), redisURL: redis}
	}
	redis := redistest.Start(t)
	return newFleetAs("muster:made-up-one", servers[0], redis), newFleetAs("worker:made-up-two", servers[1], redis)
}

func TestCredentialsFileAuthenticatesToAFleet(t *testing.T) {
	t.Parallel()
	operator, _ := nkeys.CreateOperator()
	account, _ := nkeys.CreateAccount()
	system, _ := nkeys.CreateAccount()
	member, _ := nkeys.CreateUser()
	getPublicKey := func(pair nkeys.KeyPair) string {
		key, err := pair.PublicKey()
		requireNoError(t, err)
		return key
	}
	signClaims := func(claims jwt.Claims, signer nkeys.KeyPair) string {
		token, err := claims.Encode(signer)
		requireNoError(t, err)
		return token
	}
	claims := jwt.NewAccountClaims(getPublicKey(account))
	claims.Limits.JetStreamLimits = jwt.JetStreamLimits{DiskStorage: -1, MemoryStorage: -1, Streams: -1, Consumer: -1}
	seed, _ := member.Seed()
	credentials, err := jwt.FormatUserConfig(signClaims(jwt.NewUserClaims(getPublicKey(member)), account), seed)
	requireNoError(t, err)
	m := newHarnessWithoutRepo(t)
	m.writeFiles("user.creds", string(credentials), "server.conf", fmt.Sprintf(
		"listen: \"127.0.0.1:-1\"\njetstream {store_dir: data}\noperator: %q\nsystem_account: %q\nresolver: MEMORY\nresolver_preload {%[2]s: %q, %s: %q}",
		signClaims(jwt.NewOperatorClaims(getPublicKey(operator)), operator), getPublicKey(system), signClaims(jwt.NewAccountClaims(getPublicKey(system)), operator), getPublicKey(account), signClaims(claims, operator)))
	f := &fleet{t: t, natsURL: getNATSAddress(m.startProcess("nats-server", "-c", "server.conf")), redisURL: redistest.Start(t)}

	h := f.configureClient(newHarness(t))
	h.startProcess("muster", "list").waitForStderr("Authorization Violation").expectExit(1)
	env := []string{"MUSTER_NATS_CREDS=" + filepath.Join(m.repo, "user.creds")}
	f.startRole(env, "coordinator")
	f.startRole(env, "worker")
	h.env = append(h.env, env...)
	requireNoError(t, h.runForStatus(0, "run", "-f", h.writeMission(`{task_id: A, run: echo a > a}`)).checkStates("A=landed/1"))
}

func TestFleetWorksUnderTheDeployedAccounts(t *testing.T) {
	t.Parallel()
	owners, workers := startDeployedFleet(t)
	owners.startRole(nil, "coordinator")
	h := owners.configureClient(newHarness(t))
	h.runShell("head -c 6000000 /dev/urandom > big && git add big && git commit -qm 'More than flow control lets through at once'")
	h.runMuster(0, "submit", "-f", writeBlockingMission(h))
	requireNoError(t, checkContains(h.waitForStates("A=ready").getTask("A").WaitingFor, "none is running"))
	h.waitForFleet(func(f maintenance.Fleet) bool {
		return f.Coordinator && len(f.Workers) == 0 && f.Ready == 1 && f.Demand == 2 && f.Queued["command"] == 1
	})

	first := workers.startRole(nil, "worker", "--slots", "3")
	second := workers.startRole(nil, "worker", "--slots", "3")
	h.waitForStates("A=landed", "B=running")
	h.waitForFleet(func(f maintenance.Fleet) bool {
		return len(f.Workers) == 2 && f.Workers[0].Slots == 3 && f.Workers[0].BusySlots+f.Workers[1].BusySlots == 1 &&
			len(f.Locks) == 1 && f.Locks[0].Task == "B" && *f.Leases == 1
	}, "--redis", owners.redisURL)
	requireNoError(t, checkContains(h.runMuster(0, "fleet"), "MUSTER_LOG"))
	requireNoError(t, waitUntil(func() error { return checkContains(h.runMuster(0, "logs", "B"), "\nwaiting") }))
	h.setFlag("go")
	requireNoError(t, h.runForStatus(0, "resume").checkStates("succeeded", "A=landed/1", "B=landed/1"))
	if log := first.stderr.String() + second.stderr.String(); strings.Contains(log, "WARN") {
		t.Errorf("the workers logged warnings:\n%s", log)
	}
	workers.configureClient(newHarnessWithoutRepo(t)).startProcess("muster", "list", "--all").waitForStderr("a worker's").expectExit(1)
}

func TestFleetEndpointNeedsItsToken(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	h.startProcess("muster", "fleet", "--listen", "127.0.0.1:0").waitForStderr("MUSTER_FLEET_TOKEN").expectExit(2)
	h.runMuster(0, "submit", "-f", writeBlockingMission(h))
	h.env = append(h.env, "MUSTER_FLEET_TOKEN=made-up")
	log := h.startProcess("muster", "fleet", "--listen", "127.0.0.1:0").waitForStderr("ready for requests").stderr.String()
	for token, expected := range map[string]string{"wrong": "send the bearer token", "made-up": `"demand":2`} {
		request, err := http.NewRequest(http.MethodGet, "http://"+regexp.MustCompile(`address=(\S+)`).FindStringSubmatch(log)[1], nil)
		requireNoError(t, err)
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := http.DefaultClient.Do(request)
		requireNoError(t, err)
		body, err := io.ReadAll(response.Body)
		requireNoError(t, err)
		requireNoError(t, response.Body.Close())
		requireNoError(t, checkContains(string(body), expected))
	}
}
