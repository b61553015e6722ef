// Package webhook notifies a URL of pending actions. While a message is being delivered, new actions are batched into
// one message for each mission, so neither a burst nor an unavailable receiver blocks the coordinator or grows memory.
package webhook

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"

	"github.com/muster/muster/coordinator/mission"
)

const (
	// Pending messages are flushed once in each flushInterval, after an initial burst of flushBurst flushes.
	flushBurst    = 5
	flushInterval = 15 * time.Second
	// closeTimeout limits how long an unresponsive receiver delays the process's exit.
	closeTimeout       = 5 * time.Second
	maxPendingMessages = 1000
)

var undeliveredCounter = promauto.NewCounter(prometheus.CounterOpts{Name: "muster_webhook_undelivered_total", Help: "Messages that were dropped without being delivered."})

// Webhook is a coordinator.Observer.
type Webhook struct {
	receiver *receiver
	// retryCtx is cancelled when Close is called, and ctx is cancelled closeTimeout later.
	retryCtx, ctx         context.Context
	cancelRetries, cancel context.CancelFunc
	wakeups, done         chan struct{}

	mu      sync.Mutex
	pending []*Message
}

// Start starts delivering messages to url, signed with secret unless that is empty. No error or log line contains either value.
func Start(url, secret string) (*Webhook, error) {
	r, err := newReceiver(url, secret)
	if err != nil {
		return nil, err
	}
	w := &Webhook{receiver: r, wakeups: make(chan struct{}, 1), done: make(chan struct{})}
	w.ctx, w.cancel = context.WithCancel(context.Background())
	w.retryCtx, w.cancelRetries = context.WithCancel(w.ctx)
	go w.run()
	return w, nil
}

// Observe implements coordinator.Observer.
func (w *Webhook) Observe(m *mission.Mission, events []mission.Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	var message *Message
	if i := slices.IndexFunc(w.pending, func(p *Message) bool { return p.MissionID == m.ID }); i >= 0 {
		message = w.pending[i]
	}
	for i := range events {
		e := &events[i]
		if message != nil && (e.NewTaskState() != "" || e.NewMissionState() != "") {
			message.removeTaskActions(e.TaskID)
		}
		action := findPendingAction(m, e)
		if action == nil {
			continue
		}
		if message == nil {
			if len(w.pending) == maxPendingMessages {
				recordUndelivered(m.ID, errors.New("the queue of pending messages is full"))
				return
			}
			message = newMessage(m, e)
			w.pending = append(w.pending, message)
		}
		message.addAction(*action)
		select {
		case w.wakeups <- struct{}{}:
		default:
		}
	}
}

// Close delivers the pending messages without rate limiting, for at most closeTimeout.
func (w *Webhook) Close() {
	defer w.cancel()
	defer time.AfterFunc(closeTimeout, w.cancel).Stop()
	w.cancelRetries()
	<-w.done
	w.receiver.client.CloseIdleConnections()
}

func (w *Webhook) run() {
	defer close(w.done)
	limiter := rate.NewLimiter(rate.Every(flushInterval), flushBurst)
	for isClosing := false; !isClosing; {
		select {
		case <-w.wakeups:
			_ = limiter.Wait(w.retryCtx) // it fails only if Close has been called
		case <-w.retryCtx.Done():
			isClosing = true
		}
		w.mu.Lock()
		pendingCount := len(w.pending)
		w.mu.Unlock()
		for range pendingCount {
			w.sendMessage(w.popMessage())
		}
	}
}

func (w *Webhook) popMessage() *Message {
	w.mu.Lock()
	defer w.mu.Unlock()
	message := w.pending[0]
	w.pending = slices.Delete(w.pending, 0, 1)
	return message
}

func (w *Webhook) sendMessage(m *Message) {
	if len(m.PendingActions)+m.OmittedCount == 0 {
		return
	}
	m.renderText()
	if err := w.receiver.deliver(w.retryCtx, w.ctx, m); err != nil {
		recordUndelivered(m.MissionID, err)
	}
}

func recordUndelivered(missionID string, cause error) {
	undeliveredCounter.Inc()
	slog.Warn("failed to deliver a webhook message", "mission", missionID, "error", cause)
}
