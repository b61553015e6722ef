package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/muster/muster/e2e/modelserver"
)

// Ollama would drop the task from a request that exceeds its window, and report no error.
func TestTaskLandsWithinOllamasDefaultWindow(t *testing.T) {
	t.Parallel()
	const window = 4096
	const bytesPerToken = 4
	var callCount atomic.Int64
	routes := http.NewServeMux()
	routes.Handle("/v1/", modelserver.New(t, func(r modelserver.Request) modelserver.Reply {
		if len(r.Body)/bytesPerToken+r.MaxOutput > window || !r.Contains("Summarize large.txt") {
			t.Errorf("a request of %d bytes and %d output tokens exceeds the window, or lacks the task", len(r.Body), r.MaxOutput)
		}
		switch callCount.Add(1) {
		case 1, 2:
			return modelserver.CallTool("read_file", toolArgs{"path": "large.txt"})
		case 3:
			return modelserver.CallTool("write_file", toolArgs{"path": "summary.txt", "content": "Lines."})
		}
		return modelserver.ReplyText("Done.")
	}))
	routes.HandleFunc("/api/ps", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"models":[{"name":"%s:latest","context_length":%d}]}`, modelserver.Model, window)
	})
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	h := newHarness(t, "large.txt", strings.Repeat("A line of a file that is larger than the window.\n", 600))
	h.env = append(h.env, "OPENAI_BASE_URL="+server.URL+"/v1", "OPENAI_API_KEY="+modelserver.Key)
	s := h.runForStatus(0, "run", "-f", h.writeMission("{task_id: A, instructions: Summarize large.txt in summary.txt}"))
	requireNoError(t, s.checkStates("A=landed/1"))
}
