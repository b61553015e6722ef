package mission

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

// runOnOneSlot runs every task on one simulated slot, each for duration, and returns their IDs in the order of their start.
func runOnOneSlot(h *testHarness, duration time.Duration) []string {
	var order []string
	for len(h.offers) > 0 {
		// As a worker does, take the most urgent offer.
		slices.SortStableFunc(h.offers, func(a, b job.Offer) int { return a.Priority.Level() - b.Priority.Level() })
		if assignment := h.claimOffer(0); assignment != nil {
			order = append(order, assignment.TaskInput().Task.ID)
			h.now = h.now.Add(duration)
			h.finishJob(assignment.JobID, nil, h.createChange(assignment.JobID, false))
		}
	}
	return order
}

func TestPriorityAndThenTheLongestChainGoFirst(t *testing.T) {
	low := newCommandTask("low")
	urgent := newCommandTask("urgent")
	low.Priority = spec.Low
	urgent.Priority = spec.Critical
	h := newHarness(t, spec.Settings{}, nil, low, newCommandTask("alone"),
		newCommandTask("hot1", "f"), newCommandTask("hot2", "f"), newCommandTask("head"), withDependencies(newCommandTask("middle"), "head"), withDependencies(newCommandTask("tail"), "middle"), urgent)
	order := runOnOneSlot(h, time.Second)
	if expected := []string{"urgent", "head", "hot1", "middle"}; !slices.Equal(order[:4], expected) || order[7] != "low" {
		t.Errorf("the order is %v", order)
	}
}

func TestLowPriorityIsOfferedAsItAges(t *testing.T) {
	tasks := []spec.Task{newCommandTask("background")}
	tasks[0].Priority = spec.Background
	for i := range 100 {
		tasks = append(tasks, newCommandTask(fmt.Sprint("t", i)))
	}
	h := newHarness(t, spec.Settings{}, nil, tasks...)
	for minutes := 0; h.offers[0].Task.ID != "background"; minutes++ {
		if minutes > 15 {
			t.Fatal("the background task starves")
		}
		assignment := h.claimOffer(0)
		h.now = h.now.Add(time.Minute)
		h.finishJob(assignment.JobID, nil, h.createChange(assignment.JobID, false))
	}
}

func TestLongerChainPrecedesEarlierOffers(t *testing.T) {
	tasks := []spec.Task{newCommandTask("hot1", "f"), newCommandTask("hot2", "f"), newCommandTask("hot3", "f")}
	for i := range 20 {
		tasks = append(tasks, newCommandTask(fmt.Sprint("t", i)))
	}
	h := newHarness(t, spec.Settings{}, nil, tasks...)
	if order := runOnOneSlot(h, time.Second); !slices.Equal(order[:2], []string{"hot1", "hot2"}) || len(order) != len(tasks) {
		t.Errorf("the order is %v", order)
	}
}

func TestRepeatedClaimGetsTheSameJob(t *testing.T) {
	h := newHarness(t, spec.Settings{}, nil, newCommandTask("A"))
	claim := job.Claim{ID: "x", Task: "A"}
	first := h.machine.ClaimJob(h.now, claim, ModelSelection{})
	again := h.machine.ClaimJob(h.now, claim, ModelSelection{})
	if again == nil || again.JobID != first.JobID || h.machine.ClaimJob(h.now, job.Claim{ID: "y", Task: "A"}, ModelSelection{}) != nil {
		t.Errorf("the assignments are %+v and %+v", first, again)
	}
}
