package model

import (
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	ms "github.com/muster/muster/e2e/modelserver"
	"github.com/muster/muster/shared/job"
)

func TestAutoResolvesSmallAndLargeModels(t *testing.T) {
	const keys = "ANTHROPIC_API_KEY=a OPENAI_API_KEY=o "
	local := strings.Join(ms.Start(t, nil).Env(OpenAI), " ") + " "
	for _, c := range []struct{ variables, small, large string }{
		{keys, "anthropic/claude-haiku", "anthropic/claude-sonnet"},
		{"OPENAI_API_KEY=o", "openai/" + smallGPT, "openai/" + largeGPT},
		{keys + "MUSTER_SMALL_MODEL=openai/s MUSTER_LARGE_MODEL=openai/l,anthropic/x", "openai/s", "openai/l"},
		{"ANTHROPIC_API_KEY=a MUSTER_LARGE_MODEL=openai/l,anthropic/x", "anthropic/claude-haiku", "anthropic/x"},
		{keys + "MUSTER_SMALL_MODEL=haiku", `MUSTER_SMALL_MODEL has "haiku"`, "write anthropic/MODEL"},
		{local, "openai/" + ms.Model, "openai/" + ms.Model},
		{local + "MUSTER_LARGE_MODEL=openai/l", "openai/l", "openai/l"},
		{local + "MUSTER_SMALL_MODEL=openai/s", "openai/s", "openai/" + ms.Model},
	} {
		for name, expected := range map[string]string{"auto:small": c.small, "auto:large": c.large, "auto": c.large} {
			m, err := FromEnv(newGetenv(strings.Fields(c.variables)...)).ResolveModel(name)
			actual := m.Name()
			if err != nil {
				actual = err.Error()
			}
			if !strings.Contains(actual, expected) {
				t.Errorf("%s with %s: got %q, expected %q", name, c.variables, actual, expected)
			}
		}
	}
}

func TestLargeModelIsUsedIfAGatewayLacksTheSmallModel(t *testing.T) {
	callers := map[string]func(testHarness) error{
		"built-in": func(h testHarness) error {
			_, err := h.newClient(autoSmall, "").Chat(h.t.Context(), newHelloRequest())
			return err
		},
		"outside": func(h testHarness) error {
			route, _ := h.providers.ResolveRoute(Anthropic, autoSmall, "", false)
			req, _ := http.NewRequestWithContext(h.t.Context(), http.MethodPost, string(ms.Messages), strings.NewReader(buildRequestBody(ms.Messages)))
			req.Header.Set("Anthropic-Version", "2023-06-01")
			resp, err := h.providers.NewRelay(route, h.fakeAccount).RoundTrip(req)
			if err != nil {
				return err
			}
			return resp.Body.Close()
		},
	}
	for callerName, call := range callers {
		for _, status := range []int{400, 401, 403, 404, 503} {
			synctest.Test(t, func(t *testing.T) {
				refused := 0
				h := newInMemoryHarness(t, func(h ms.Request) ms.Reply {
					if h.Model == largeClaude {
						return ms.ReplyText("Hello")
					}
					refused++
					return ms.Reply{Status: status, Message: "No such model here."}
				})
				for range 3 {
					if err := call(h); err != nil {
						t.Fatalf("%s, %d: %v", callerName, status, err)
					}
				}
				checkFallbackFlags(t, h.calls)
				if refused == 0 || status != 503 && refused > 1 {
					t.Errorf("%s, %d: the small model was tried %d times", callerName, status, refused)
				}
			})
		}
	}
}

func checkFallbackFlags(t *testing.T, calls []job.ModelCall) {
	t.Helper()
	for _, c := range calls {
		if c.UsedFallbackModel != strings.HasSuffix(c.Model, largeClaude) {
			t.Errorf("a call was reserved as %+v", c)
		}
	}
}
