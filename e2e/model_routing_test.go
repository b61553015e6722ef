package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/muster/muster/e2e/modelserver"
)

// modelPair is a small and a large model of the catalog. The comments give their prices in dollars per million input and output tokens.
type modelPair struct{ provider, small, large string }

var (
	openAIModelPair    = modelPair{"openai", "gpt-5.6-luna", "gpt-5.6-sol"}              // 0.2 and 1.2; 5 and 30
	anthropicModelPair = modelPair{"anthropic", "claude-haiku-5-5", "claude-sonnet-5-6"} // the defaults: 0.1 and 0.5; 2 and 10
)

// Every tenth simulated task is hard. The large model passes 95% of its attempts at any task.
const simulatedTaskCount = 40
const largeModelPassRate = 0.95

// routingSimulation is a repository and a scripted provider. An attempt writes its file, correctly or not, in a
// reply of 2,000 tokens. Every other reply has 100 tokens and changes nothing.
type routingSimulation struct {
	*testHarness
	slots string
	mu    sync.Mutex
	// attempts counts the attempts by model and task, and smallModelAttempts those of the small model.
	attempts           map[string]uint64
	smallModelAttempts int
}

// newRoutingSimulation makes the small model pass simple tasks with probability smallModelPassRate, and never a hard task.
func newRoutingSimulation(t *testing.T, pair modelPair, smallModelPassRate float64) *routingSimulation {
	simulation := &routingSimulation{testHarness: newHarness(t), slots: "2", attempts: map[string]uint64{}}
	server := modelserver.Start(t, func(r modelserver.Request) modelserver.Reply {
		if r.Turn > 0 {
			return modelserver.Reply{Text: "Done.", OutputTokens: 100}
		}
		task := regexp.MustCompile(`# Task T(\d+)`).FindStringSubmatch(r.Prompt())[1]
		n, _ := strconv.Atoi(task)
		simulation.mu.Lock()
		defer simulation.mu.Unlock()
		simulation.attempts[r.Model+task]++
		rate := largeModelPassRate
		seed := simulation.attempts[r.Model+task]
		if r.Model == pair.small {
			rate = smallModelPassRate
			seed += 100
			simulation.smallModelAttempts++
			if n%10 == 9 {
				rate = 0
			}
		}
		reply := modelserver.CallTool("write_file", toolArgs{"path": "f" + task, "content": fmt.Sprintln(rand.New(rand.NewPCG(uint64(n), seed)).Float64() < rate)})
		reply.OutputTokens = 2000
		return reply
	})
	simulation.env = append(append(simulation.env, server.Env(pair.provider)...),
		"MUSTER_SMALL_MODEL="+pair.provider+"/"+pair.small, "MUSTER_LARGE_MODEL="+pair.provider+"/"+pair.large)
	return simulation
}

// runMission lands taskCount tasks, and returns the cost and the number of the small model's attempts.
func (simulation *routingSimulation) runMission(taskCount int, model string) (usd float64, smallModelAttempts int) {
	simulation.t.Helper()
	var file strings.Builder
	for n := range taskCount {
		difficulty := map[bool]string{false: "easy", true: "hard"}[n%10 == 9]
		fmt.Fprintf(&file, "- {task_id: T%d, instructions: Edit the file, difficulty: %s, affected_files: [f%[1]d], validation: {test_command: grep -q true f%[1]d}}\n", n, difficulty)
	}
	var result struct{ USD struct{ Used float64 } }
	output := simulation.runMuster(0, "run", "--json", "--gate", "none", "--slots", simulation.slots, "--model", model, "-f", simulation.writeMission(file.String()))
	requireNoError(simulation.t, json.Unmarshal([]byte(output), &result))
	requireNoError(simulation.t, checkAtLeast(len(simulation.listLandedTasks(parseStatus(simulation.t, output).Branch)), taskCount, "tasks landed"))
	simulation.mu.Lock()
	defer simulation.mu.Unlock()
	smallModelAttempts = simulation.smallModelAttempts
	simulation.smallModelAttempts = 0
	return result.USD.Used, smallModelAttempts
}

func TestAutoSimulationLandsAllTasksAtLowerCost(t *testing.T) {
	t.Parallel()

	for _, pair := range []modelPair{openAIModelPair, anthropicModelPair} {
		t.Run(pair.provider, func(t *testing.T) {
			t.Parallel()
			largeOnlyUSD, _ := newRoutingSimulation(t, pair, 0.9).runMission(simulatedTaskCount, pair.provider+"/"+pair.large)
			autoUSD, smallModelAttempts := newRoutingSimulation(t, pair, 0.9).runMission(simulatedTaskCount, "auto")
			t.Logf("the large model alone: $%.2f; auto: $%.2f (%.0f%%), with %d attempts of the small one", largeOnlyUSD, autoUSD, 100*autoUSD/largeOnlyUSD, smallModelAttempts)
			if autoUSD > largeOnlyUSD/2 {
				t.Error("model auto cost more than half as much as the large model alone")
			}
		})
	}
}

func TestAutoSimulationStopsTryingASmallModelThatFails(t *testing.T) {
	t.Parallel()
	simulation := newRoutingSimulation(t, openAIModelPair, 0.05)
	simulation.slots = "1" // with more slots, timing decides which tasks the small model gets, and so the random outcomes
	_, first := simulation.runMission(simulatedTaskCount/2, "auto")
	_, second := simulation.runMission(simulatedTaskCount/2, "auto")
	t.Logf("the small model made %d attempts in the first mission, and %d in the second", first, second)
	if first != 4 || second != 1 {
		t.Error("expected 4 and 1: routing should stop choosing the small model during the first mission")
	}
	requireNoError(t, checkContains(simulation.runMuster(0, "status"), "the small one has failed most code tasks in this repository"))
}
