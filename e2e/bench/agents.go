package main

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/muster/muster/e2e/modelserver"
)

// scriptedModel serves the model calls of a workload's agents. Each agent runs its task's script, and then finishes.
type scriptedModel struct {
	*httptest.Server
	mu  sync.Mutex
	err error
}

func formatInstructions(t task) string { return "Apply the edit " + t.id + "." }

func startScriptedModel(w workload) *scriptedModel {
	m := &scriptedModel{}
	handler := modelserver.New(m, func(r modelserver.Request) modelserver.Reply {
		index := slices.IndexFunc(w.tasks, func(t task) bool { return strings.Contains(r.Prompt(), formatInstructions(t)) })
		if r.Turn > 0 || index < 0 {
			return modelserver.ReplyText("Done.")
		}
		return modelserver.CallTool("bash", modelserver.Args{"command": w.buildScript(w.tasks[index])})
	})
	m.Server = httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		if request.Method == http.MethodPost {
			time.Sleep(w.callDuration)
		}
		handler.ServeHTTP(response, request)
	}))
	return m
}

func (m *scriptedModel) listVariables() []string {
	return []string{"ANTHROPIC_API_KEY=" + modelserver.Key, "ANTHROPIC_BASE_URL=" + m.URL}
}

// Errorf implements modelserver.Reporter.
func (m *scriptedModel) Errorf(format string, args ...any) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.err = errors.Join(m.err, fmt.Errorf(format, args...))
}

// Fatal implements modelserver.Reporter.
func (m *scriptedModel) Fatal(args ...any) { m.Errorf("%s", fmt.Sprint(args...)) }

// stop returns the errors that the server has found in requests.
func (m *scriptedModel) stop() error {
	m.Close()
	return m.err
}
