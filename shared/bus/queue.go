package bus

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/retry"
	"github.com/muster/muster/shared/spec"
)

// An offer's subject is muster.jobs.POOL.CLASS.LEVEL.MISSION.NUMBER. The stream republishes its headers under
// muster.wake, which tells idle workers which consumer to poll.
const (
	jobsPrefix = "muster.jobs."
	wakePrefix = "muster.wake."
	// rescanInterval bounds the delay of offers that send no wake-up: redeliveries, and offers that predate the worker.
	rescanInterval = time.Second
)

func (b *Bus) newQueueConfig() jetstream.StreamConfig {
	config := jetstream.StreamConfig{
		Name: queueStreamPrefix + b.Pool, Subjects: []string{jobsPrefix + b.Pool + ".>"},
		Retention: jetstream.WorkQueuePolicy, AllowMsgTTL: true, MaxMsgsPerSubject: 1,
		RePublish: &jetstream.RePublish{Source: jobsPrefix + b.Pool + ".>", Destination: wakePrefix + b.Pool + ".>", HeadersOnly: true},
	}
	if b.embedded != nil { // coordinators republish their offers when another process takes over the embedded server
		config.Storage = jetstream.MemoryStorage
	}
	return config
}

// PublishOffer puts a job on the work queue. It does not wait: the coordinator repeats offers that stay open.
func (b *Bus) PublishOffer(offer job.Offer) error {
	data, err := json.Marshal(offer)
	if err != nil {
		return err
	}
	subject := fmt.Sprintf("%s%s.%s.%d.%s.%d", jobsPrefix, b.Pool, offer.WorkerClass, offer.Priority.Level(), offer.Mission, offer.Number)
	// JetStream counts whole seconds. The coordinator's own deadline is the exact one.
	ttl := max(0, offer.TTL).Truncate(time.Second) + time.Second
	return b.conn.PublishMsg(&nats.Msg{Subject: subject, Data: data, Header: nats.Header{jetstream.MsgTTLHeader: {ttl.String()}}})
}

// Delivery is an offer that one worker has taken off the queue.
type Delivery struct {
	job.Offer
	msg jetstream.Msg
}

// Ack removes the offer from the queue, once it is claimed or known to be stale.
func (d *Delivery) Ack() { _ = d.msg.Ack() }

// Requeue returns the offer to the queue, for redelivery after rescanInterval.
func (d *Delivery) Requeue() { _ = d.msg.NakWithDelay(rescanInterval) }

// Queue takes offers in the order of their priority. Only one goroutine may call Next.
type Queue struct {
	bus           *Bus
	consumers     map[string]*priorityConsumer
	workerClasses []job.WorkerClass
	aging         job.PriorityAging
	rotation      int
	wakeups       chan struct{}
	stop          func()
	mu            sync.Mutex
}

// priorityConsumer is the JetStream consumer for one priority of one worker class.
type priorityConsumer struct {
	filter   string
	consumer jetstream.Consumer
	// ready is true if the consumer may have a message. A wake-up can arrive just before its message can be
	// fetched, so retries counts the remaining polls after an empty fetch.
	ready   bool
	retries int
}

// OpenQueue opens the pool's work queue for workerClasses.
func (b *Bus) OpenQueue(ctx context.Context, workerClasses []job.WorkerClass) (*Queue, error) {
	q := &Queue{bus: b, workerClasses: workerClasses, consumers: map[string]*priorityConsumer{}, wakeups: make(chan struct{}, 1)}
	for _, workerClass := range workerClasses {
		for level := range spec.Priorities {
			key := formatConsumerKey(workerClass, level)
			q.consumers[key] = &priorityConsumer{filter: jobsPrefix + b.Pool + "." + key + ".>"}
		}
	}
	sub, err := b.conn.Subscribe(wakePrefix+b.Pool+".>", func(msg *nats.Msg) { q.markReady(q.findConsumer(msg.Subject), 3) })
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	q.stop = func() { cancel(); _ = sub.Unsubscribe() }
	go func() {
		for q.rescanSubjects(ctx); retry.Sleep(ctx, rescanInterval) == nil; {
			q.rescanSubjects(ctx)
		}
	}()
	return q, nil
}

// Close stops listening for offers.
func (q *Queue) Close() { q.stop() }

func formatConsumerKey(workerClass job.WorkerClass, level int) string {
	return fmt.Sprintf("%s.%d", workerClass, level)
}

func (q *Queue) findConsumer(subject string) *priorityConsumer {
	if parts := strings.Split(subject, "."); len(parts) > 4 {
		return q.consumers[parts[3]+"."+parts[4]]
	}
	return nil
}

func (q *Queue) markReady(s *priorityConsumer, retries int) {
	if s == nil {
		return
	}
	q.mu.Lock()
	s.ready = true
	s.retries = max(s.retries, retries)
	q.mu.Unlock()
	select {
	case q.wakeups <- struct{}{}:
	default:
	}
}

// Wakeups signals that Next may return an offer.
func (q *Queue) Wakeups() <-chan struct{} { return q.wakeups }

func (q *Queue) rescanSubjects(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	// The stream does not exist until a coordinator has created it.
	stream, err := q.bus.js.Stream(ctx, q.bus.newQueueConfig().Name)
	if err != nil || stream.CachedInfo().State.Msgs == 0 {
		return
	}
	if info, err := stream.Info(ctx, jetstream.WithSubjectFilter(">")); err == nil {
		for subject := range info.State.Subjects {
			q.markReady(q.findConsumer(subject), 0)
		}
	}
}

// OfferFilter selects the offers that Next may return: gate runs, and the jobs of tasks.
type OfferFilter struct{ Gates, Tasks bool }

// Next returns the highest-priority offer that filter selects, or nil if there is none. Gate runs come first.
func (q *Queue) Next(ctx context.Context, filter OfferFilter) *Delivery {
	for ctx.Err() == nil {
		s, level := q.selectConsumer(filter)
		if s == nil {
			return nil
		}
		if d := q.fetchOffer(ctx, s); d != nil {
			if d.WorkerClass != job.GateClass {
				q.aging.MarkServed(level)
			}
			return d
		}
	}
	return nil
}

func (q *Queue) selectConsumer(filter OfferFilter) (*priorityConsumer, int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.rotation++
	findReady := func(level int) *priorityConsumer {
		for i := range q.workerClasses {
			workerClass := q.workerClasses[(i+q.rotation)%len(q.workerClasses)]
			if s := q.consumers[formatConsumerKey(workerClass, level)]; s.ready && workerClass != job.GateClass {
				return s
			}
		}
		return nil
	}
	s := q.consumers[formatConsumerKey(job.GateClass, 0)]
	level := 0
	if !filter.Gates || s == nil || !s.ready {
		if !filter.Tasks {
			return nil, 0
		}
		var found bool
		level, found = q.aging.SelectLevel(time.Now(), func(level int) bool { return findReady(level) != nil })
		if !found {
			return nil, 0
		}
		s = findReady(level)
	}
	s.ready = false
	return s, level
}

func (q *Queue) fetchOffer(ctx context.Context, s *priorityConsumer) *Delivery {
	msg, err := q.pullMessage(ctx, s)
	if err != nil {
		s.consumer = nil // it may have been lost with its server; the next rescan recreates it
		slog.Debug("the work queue did not answer", "error", err)
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if msg == nil {
		if s.retries > 0 && !s.ready {
			s.retries--
			time.AfterFunc(64*time.Millisecond>>(3*s.retries), func() { q.markReady(s, 0) })
		}
		return nil
	}
	s.ready = true
	d := &Delivery{msg: msg}
	if err := json.Unmarshal(msg.Data(), &d.Offer); err != nil || !strings.HasSuffix(msg.Subject(), fmt.Sprintf(".%s.%d", d.Mission, d.Number)) {
		slog.Warn("a malformed message on the work queue was discarded", "subject", msg.Subject(), "error", err)
		_ = msg.TermWithReason("malformed")
		return nil
	}
	return d
}

func (q *Queue) pullMessage(ctx context.Context, s *priorityConsumer) (jetstream.Msg, error) {
	if s.consumer == nil {
		err := q.bus.attemptOnce(ctx, requestTimeout, func(ctx context.Context) (err error) {
			s.consumer, err = q.bus.js.CreateOrUpdateConsumer(ctx, q.bus.newQueueConfig().Name, jetstream.ConsumerConfig{
				Durable:       strings.NewReplacer(jobsPrefix, "", ".>", "", ".", "_").Replace(s.filter),
				FilterSubject: s.filter, AckPolicy: jetstream.AckExplicitPolicy, AckWait: 5 * time.Second,
			})
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	batch, err := s.consumer.FetchNoWait(1)
	if err != nil {
		return nil, err
	}
	if msg := <-batch.Messages(); msg != nil {
		return msg, nil
	}
	if errors.Is(batch.Error(), jetstream.ErrNoMessages) {
		return nil, nil
	}
	return nil, batch.Error()
}
