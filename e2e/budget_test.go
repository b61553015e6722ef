package e2e

import (
	"fmt"
	"testing"

	"github.com/muster/muster/e2e/modelserver"
)

func TestEndlessAgentLoopsStayWithinBudget(t *testing.T) {
	t.Parallel()
	const agents = 32
	const budget = 5_000_000
	for name, kill := range map[string]bool{"all workers live": false, "one is killed": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// No reply ends until every agent has a call in flight, so the killed worker has one for each of its slots.
			open := make(chan struct{})
			server := modelserver.Start(t, func(r modelserver.Request) modelserver.Reply {
				reply := replyIndefinitely(r)
				reply.BlockUntil = open
				return reply
			})
			f := newFleet(t)
			f.startRole(nil, "coordinator")
			var workers []*process
			for range 3 {
				workers = append(workers, f.startRole(server.Env("anthropic"), "worker", "--slots", "11"))
			}
			h := f.configureClient(newHarness(t))
			run := h.startProcess("muster", "run", "--json", "-f", h.writeMission(formatAgentTasks(agents)), "--budget", fmt.Sprint(budget))
			requireNoError(t, waitUntil(func() error { return checkAtLeast(server.RequestCount(), agents, "requests") }))
			if kill {
				workers[0].kill()
			}
			close(open)
			s := parseStatus(t, run.expectExit(3))
			bill := server.Bill().Total()
			t.Logf("the bill is %d, and Muster counts %d, of %d", bill, s.Tokens.Used, budget)
			if bill > s.Tokens.Used || s.Tokens.Used > budget || bill <= budget*9/10 {
				t.Error("expected a bill over 90% of the budget, and a count between the two")
			}
			if !kill {
				expectUsageMatchesBill(t, s, server)
			}
		})
	}
}

func TestWaitingTaskResumesWithoutRepeatingModelCalls(t *testing.T) {
	t.Parallel()
	const turns = 6
	server := modelserver.Start(t, func(r modelserver.Request) modelserver.Reply {
		if r.Turn == turns {
			return modelserver.ReplyText("Done.")
		}
		reply := modelserver.CallTool("bash", toolArgs{"command": fmt.Sprintf("echo %d >> turns", r.Turn)})
		reply.OutputTokens = min(r.MaxOutput, 4000)
		return reply
	})
	h := newHarness(t)
	h.env = append(h.env, server.Env("anthropic")...)
	run := h.startProcess("muster", "run", "--json", "-f", h.writeMission(formatAgentTasks(1)), "--budget", "25k").waitForStderr("The budget looks too small")
	requireNoError(t, checkContains(parseStatus(t, run.expectExit(3)).getTask("T0").WaitingFor, "more budget"))
	requireNoError(t, checkAtLeast(server.RequestCount(), 1, "requests before the budget was spent"))
	h.runMuster(0, "budget", "--add", "1M")
	s := h.runForStatus(0, "resume")
	if actual := h.runShell("git show " + s.Branch + ":turns | tr -d '\n'"); actual != "012345" || server.RequestCount() != turns+1 {
		t.Errorf("%d model requests wrote the turns %s; expected 7 and 012345", server.RequestCount(), actual)
	}
	expectUsageMatchesBill(t, s, server)
}
