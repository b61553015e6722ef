package bus

import (
	"bytes"
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/deploy"
	"github.com/muster/muster/shared/bus/embedded"
	"github.com/muster/muster/shared/job"
)

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openHubAndWorker(t *testing.T) (hub, worker *Bus) {
	t.Helper()
	hub, err := OpenHub(t.Context(), t.TempDir(), embedded.HubConfig{Accounts: deploy.Accounts, Host: "127.0.0.1"})
	requireNoError(t, err)
	t.Cleanup(hub.Close)
	requireNoError(t, hub.CreateStreams(t.Context()))
	url, _ := hub.Embedded().GetHubURLs("127.0.0.1")
	worker, err = Connect(RemoteConfig{URL: url, Worker: true})
	requireNoError(t, err)
	t.Cleanup(worker.Close)
	return hub, worker
}

const (
	approveMethod job.Method[job.Empty, job.Empty] = "control.approve"
	submitMethod  job.Method[job.Empty, job.Empty] = "control.submit"
)

func TestWorkerMaySendOnlyJobRequests(t *testing.T) {
	hub, worker := openHubAndWorker(t)
	for position, method := range map[Address]job.Method[job.Empty, job.Empty]{OwnerAddress("m"): approveMethod, hub.CoordinatorAddress(): submitMethod} {
		routes := Routes{}
		AddRoute(routes, method, func(context.Context, job.Empty) (job.Empty, error) { return job.Empty{}, nil })
		_, err := hub.Serve(t.Context(), position, routes)
		requireNoError(t, err)
		_, err = Call(t.Context(), hub, position, method, job.Empty{})
		requireNoError(t, err)
		if !worker.Ping(t.Context(), position) {
			t.Errorf("a worker cannot ping %s", position)
		}
		if _, err := Call(t.Context(), worker, position, method, job.Empty{}); !errors.Is(err, ErrNoResponders) {
			t.Errorf("a worker's %s: %v", method, err)
		}
	}
	// Takeover and status use ErrNoResponders to distinguish an exited process from a suspended one.
	if _, err := Call(t.Context(), worker, OwnerAddress("none"), pingMethod, job.Empty{}); !errors.Is(err, ErrNoResponders) {
		t.Errorf("no owner: %v", err)
	}
	if _, err := Call(t.Context(), hub, RunnerAddress("none", 1), pingMethod, job.Empty{}); !errors.Is(err, ErrNoResponders) {
		t.Errorf("no runner: %v", err)
	}
}

func TestWorkerCannotTouchTheLogOrTheStreams(t *testing.T) {
	_, worker := openHubAndWorker(t)
	subjects := []string{
		logPrefix + "m", jobsPrefix + "fleet.command.2.m.1", "$O.MUSTER_PACKS.M.x", "$O.MUSTER_RECORDS.M.x",
		"$JS.API.STREAM.CREATE.MINE", "$JS.API.STREAM.PURGE.MUSTER_LOG", "$JS.API.STREAM.PURGE.OBJ_MUSTER_PACKS",
		"$JS.API.STREAM.MSG.GET.MUSTER_LOG", "$JS.API.CONSUMER.CREATE.MUSTER_LOG.mine",
	}
	for _, stream := range []string{logStream, "MUSTER_JOBS_fleet", "OBJ_MUSTER_PACKS", "OBJ_MUSTER_BLOBS"} {
		for _, verb := range []string{"DELETE", "UPDATE", "MSG.DELETE", "RESTORE"} {
			subjects = append(subjects, "$JS.API.STREAM."+verb+"."+stream)
		}
	}
	for _, subject := range subjects {
		if _, err := worker.conn.Request(subject, nil, requestTimeout); !errors.Is(err, nats.ErrNoResponders) {
			t.Errorf("%s: %v", subject, err)
		}
	}
	for _, subject := range []string{">", "_INBOX.>", "muster.mission.>", logPrefix + ">"} {
		_, err := worker.conn.SubscribeSync(subject)
		requireNoError(t, errors.Join(err, worker.conn.Flush()))
		if err := worker.conn.LastError(); !errors.Is(err, nats.ErrPermissionViolation) || !bytes.Contains([]byte(err.Error()), []byte(`"`+subject+`"`)) {
			t.Errorf("subscribing to %s: %v", subject, err)
		}
	}
}

func TestWorkerCannotRedirectAReplyToTheLogOrACoordinator(t *testing.T) {
	hub, worker := openHubAndWorker(t)
	ctx := t.Context()
	_, err := hub.Serve(ctx, OwnerAddress("m"), Routes{})
	requireNoError(t, err)
	var requestCount atomic.Int64
	_, err = hub.conn.Subscribe("muster.mission.m.control.>", func(*nats.Msg) { requestCount.Add(1) })
	requireNoError(t, err)
	requireNoError(t, worker.PutProgress(ctx, "m", 1, 0, []byte("saved")))
	requireNoError(t, hub.PublishOffer(job.Offer{Mission: "m", WorkerClass: job.CommandClass, Number: 1, TTL: retryTimeout}))
	_, err = worker.js.CreateOrUpdateConsumer(ctx, "MUSTER_JOBS_fleet", jetstream.ConsumerConfig{Durable: "pull"})
	requireNoError(t, err)

	for name, target := range map[string]string{"log": logPrefix + "m", "order": "muster.mission.m.control.approve"} {
		for subject, body := range map[string]string{
			"muster.mission.m.job.ping":                        "{}",
			"$O.MUSTER_BLOBS.C.x":                              "chunk",
			"$JS.API.STREAM.INFO.OBJ_MUSTER_BLOBS":             "",
			"$JS.API.CONSUMER.MSG.NEXT.MUSTER_JOBS_fleet.pull": "1",
			"$JS.API.STREAM.MSG.GET.OBJ_MUSTER_BLOBS":          `{"last_by_subj": "$O.MUSTER_BLOBS.C.x"}`,
		} {
			requireNoError(t, worker.conn.PublishRequest(subject, target, []byte(body)))
		}
		_, err := worker.js.CreatePushConsumer(ctx, "OBJ_MUSTER_BLOBS", jetstream.ConsumerConfig{Name: name, DeliverSubject: target, FilterSubject: "$O.MUSTER_BLOBS.C.x"})
		requireNoError(t, err)
	}
	// These requests use the same routes and take more round trips, so they end after any reply to the messages above.
	for range 20 {
		requireNoError(t, worker.PutProgress(ctx, "m", 1, 0, []byte("saved")))
		_, err = worker.GetProgress(ctx, "m", 1, 0)
		requireNoError(t, err)
	}
	log, err := hub.js.Stream(ctx, logStream)
	requireNoError(t, err)
	if n := log.CachedInfo().State.Msgs; n != 0 || requestCount.Load() != 0 {
		t.Errorf("%d messages reached the log, and %d a coordinator", n, requestCount.Load())
	}
}

func TestBroadcastReachesBothAccounts(t *testing.T) {
	hub, worker := openHubAndWorker(t)
	for from, to := range map[*Bus]*Bus{hub: worker, worker: hub} {
		subscription, err := to.conn.SubscribeSync("muster.all.outage")
		requireNoError(t, errors.Join(err, to.conn.Flush()))
		Publish(from, BroadcastAddress, "outage", job.Empty{})
		_, err = subscription.NextMsg(retryTimeout)
		requireNoError(t, err)
	}
}
