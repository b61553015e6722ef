package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
)

const ciTrace = "0af7651916cd43dd8448eb211c80319c"
const ciSpan = "b7ad6b7169203331"

func TestTraceFollowsATaskFromCIToItsLanding(t *testing.T) {
	t.Parallel()
	c := newSpanCollector(t)
	h := newHarness(t)
	h.env = slices.Concat(h.env, startSingleFileModel(t).Env("anthropic"), []string{c.env, fmt.Sprintf("TRACEPARENT=00-%s-%s-01", ciTrace, ciSpan)})
	h.runMuster(0, "run", "Write a", "--gate", "true")
	c.expectPaths(ciSpan+"/muster run/mission/", "planner-1/plan/model call", "only-task/ready", "only-task/attempt/model call", "only-task/queued", "only-task links to gate")
	requireNoError(t, checkContains(h.runMuster(0, "events", "--json"), ciTrace))

	sent := len(c.listPaths())
	h.env = append(h.env, fmt.Sprintf("TRACEPARENT=00-%s-%s-00", ciTrace, ciSpan))
	h.runMuster(0, "run", "-f", h.writeMission(`{task_id: B, run: echo b > b}`))
	if paths := c.listPaths(); len(paths) != sent {
		t.Errorf("an unsampled trace was exported: %v", paths[sent:])
	}
}

// Three processes own the mission in turn, and it was submitted without a trace context.
func TestTraceIsCompleteWhenTheMissionChangesOwner(t *testing.T) {
	t.Parallel()
	c := newSpanCollector(t)
	h := newHarness(t, "old", "old")
	h.runMuster(0, "submit", "--gate", "true", "-f", h.writeMission(`{task_id: A, run: 'test $MUSTER_ATTEMPT = 2 && rm old'}`))
	h.env = append(h.env, c.env)
	h.runMuster(3, "resume")
	h.runMuster(0, "approve", "A")
	h.runMuster(0, "resume")
	c.expectPaths("/mission/A", "/ready", "/attempt failed", "/attempt", "/waiting", "/queued", "/gate")
}

func TestUnresponsiveCollectorDelaysNeitherWorkNorExit(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	t.Cleanup(server.Close)
	h := newHarness(t)
	h.env = append(h.env, "OTEL_EXPORTER_OTLP_ENDPOINT="+server.URL, "OTEL_BSP_SCHEDULE_DELAY=1", "OTEL_BSP_MAX_QUEUE_SIZE=2",
		"OTEL_EXPORTER_OTLP_TIMEOUT=3600000", "OTEL_BSP_EXPORT_TIMEOUT=3600000")
	p := h.startProcess("muster", "run", "-f", h.writeMission("- {task_id: A, run: echo a > a}\n- {task_id: B, run: echo b > b, depends_on: A}"))
	p.expectExit(0)
	p.waitForStderr("traces could not be sent")
}
