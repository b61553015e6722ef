package mission

import "testing"

func TestCommandKeepsItsOrderBehindAnAgentThatAwaitsTheBaseCheck(t *testing.T) {
	agent := newAgentTask("agent", 0)
	agent.AffectedFiles = []string{"shared.go"}
	h := newHarness(t, gatedSettings, nil, agent, newCommandTask("later", "shared.go"), newCommandTask("unrelated", "other.go"))
	expectOffers := func(expected map[string]bool) {
		t.Helper()
		for id, isExpected := range expected {
			if isOffered := h.machine.dispatcher.scheduler.IsOffered(id); isOffered != isExpected {
				t.Fatalf("IsOffered(%q) is %t, expected %t", id, isOffered, isExpected)
			}
		}
	}
	expectOffers(map[string]bool{"agent": false, "later": false, "unrelated": true})
	h.runAllGates()
	expectOffers(map[string]bool{"agent": true, "later": false})
	h.produceChange("agent", false)
	expectOffers(map[string]bool{"later": true})
}
