package model

import (
	"context"
	"fmt"
	"testing"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/model/catalog"
	"github.com/muster/muster/shared/spec"
)

func TestPrices(t *testing.T) {
	p := FromEnv(newGetenv(anthropicKey, localURL))
	highestClaude := Price{Input: 10_000, Output: 50_000, CacheRead: 1000, CacheWrite: 12_500}
	for _, c := range []struct {
		name      string
		expected  Price
		isHighest bool
	}{
		{"anthropic/claude-haiku-5-5", Price{Input: 100, Output: 500, CacheRead: 10, CacheWrite: 125}, false},
		{"anthropic/claude-sonnet-5-6", Price{Input: 2000, Output: 10_000, CacheRead: 100, CacheWrite: 2500}, false},
		{"anthropic/claude-opus-5-6", Price{Input: 4000, Output: 20_000, CacheRead: 200, CacheWrite: 5000}, false},
		{"anthropic/claude-fable-5-2", Price{Input: 8000, Output: 40_000, CacheRead: 200, CacheWrite: 10_000}, false},
		{"anthropic/claude-haiku-4-5", Price{Input: 1000, Output: 5000, CacheRead: 100, CacheWrite: 1250}, false},
		{"openai/gpt-6-luna", Price{Input: 100, Output: 500, CacheRead: 10, CacheWrite: 125}, false},
		{"openai/gpt-5.5-2026-04-23", Price{Input: 5000, Output: 30_000, CacheRead: 500, CacheWrite: 5000}, false},
		{"openai/gpt-4.1-mini", Price{Input: 400, Output: 1600, CacheRead: 100, CacheWrite: 400}, false},
		{"openai/gpt-5.5-pro", Price{Input: 30_000, Output: 180_000, CacheRead: 30_000, CacheWrite: 30_000}, false},
		{"anthropic/not-yet-released", highestClaude, true},
		{"openai/anthropic/claude-opus-9", highestClaude, true},
		{"openai/gpt-7", Price{Input: 40_000, Output: 200_000, CacheRead: 30_000, CacheWrite: 50_000}, true},
		{"openai/gpt-oss:20b", Price{}, false},
	} {
		if m, err := p.ResolveModel(c.name); err != nil || m.getListPrice(0) != c.expected || m.usesHighestPrice != c.isHighest {
			t.Errorf("%s: got %+v, %v; expected %+v", c.name, m.getListPrice(0), err, c)
		}
	}
}

func TestWorkerFilePrecedesTheMissionsModels(t *testing.T) {
	file := writeTestFile(t, "models.yaml", "openai/a: {price: {input: 3, output: 4}}\nopenai/free: {price: {input: 0, output: 0}}")
	cheap := &catalog.Price{Input: 1, Output: 2}
	ctx := job.WithAssignment(t.Context(), &job.Assignment{Models: catalog.Table{
		"openai/a": {Price: cheap, ContextWindow: 8000}, "openai/b": {Price: cheap}, "openai/production": {SameAs: "openai/gpt-6-luna"},
	}})
	h := FromEnv(newGetenv(localURL, catalog.FileVariable+"="+file)).getHost(OpenAI)
	for id, expected := range map[string]string{"a": "4000 8000 false", "b": "2000 128000 false", "production": "500 922000 false", "free": "0 128000 true"} {
		m := h.describeModel(ctx, id)
		if actual := fmt.Sprint(m.getListPrice(0).Output, m.ContextWindow, m.isFree()); actual != expected {
			t.Errorf("%s has the output price, window and zero price %q, expected %q", id, actual, expected)
		}
	}
}

func TestInputLimitAvoidsTheLongContextPrice(t *testing.T) {
	p := newFakePlatform(t, replyHi, anthropicKey)
	if actual := p.newClient("anthropic/claude-haiku-5-5", "").InputLimit(); actual != 100_000 {
		t.Errorf("the input limit is %d, expected 100000", actual)
	}
}

func TestUnknownRejectionIsFatalOnceSeveralTasksGetIt(t *testing.T) {
	isRejecting := true
	p := newFakePlatform(t, func(r recordedRequest) fakeResponse {
		if isRejecting {
			return fakeResponse{status: 400, body: `{"error":{"message":"the gateway needs a cost center"}}`}
		}
		return replyHi(r)
	}, anthropicKey)
	sendAsTask := func(id string) error {
		assignment := &job.Assignment{MissionID: "m", Payload: &job.AttemptPayload{TaskInput: job.TaskInput{Task: &spec.Task{ID: id}}}}
		_, err := p.newClient("auto", "").Chat(job.WithAssignment(context.Background(), assignment), newHelloRequest())
		return err
	}
	for _, id := range []string{"A", "A", "A", "B"} {
		expectFailure(t, sendAsTask(id), job.CauseTaskFailed, "cost center")
	}
	expectFailure(t, sendAsTask("C"), job.CauseFatal, "cost center")
	isRejecting = false
	if err := sendAsTask("D"); err != nil {
		t.Fatal(err)
	}
	isRejecting = true
	for _, id := range []string{"A", "B", "C"} {
		expectFailure(t, sendAsTask(id), job.CauseTaskFailed, "cost center")
	}
}
