package e2e

import "testing"

// Without a hub, each command starts a new coordinator, so only the log can identify a duplicate.
func TestRepeatedCommandIsIdempotent(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	id := h.runForStatus(1, "run", "--budget", "1000", "-f", h.writeMission(`{task_id: A, max_attempts: 1, run: 'false'}`)).ID
	dashboard := h.startDashboard()
	for _, key := range []string{"first", "first", "second"} {
		dashboard.expectResponse(200, "POST /missions/"+id+"/raise-total", `{"amount": "500"}`, "Idempotency-Key", key)
	}
	if actual := h.runForStatus(0, "status").Tokens.Budget; actual != 2000 {
		t.Errorf("the budget is %d tokens, expected 2000", actual)
	}
	retry := "POST /missions/" + id + "/tasks/A/retry"
	dashboard.expectResponse(200, retry, "", "Idempotency-Key", "first")
	dashboard.expectResponse(200, retry, "", "Idempotency-Key", "first")
	dashboard.expectResponse(409, retry, "", "Idempotency-Key", "second")
}
