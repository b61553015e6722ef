package e2e

import (
	"bytes"
	"encoding/hex"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// spanCollector is an OTLP receiver.
type spanCollector struct {
	t     *testing.T
	env   string
	mu    sync.Mutex
	spans []*otlp.Span
}

func newSpanCollector(t *testing.T) *spanCollector {
	c := &spanCollector{t: t}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var data otlp.TracesData // an export request has the same encoding
		body, _ := io.ReadAll(r.Body)
		if err := proto.Unmarshal(body, &data); err != nil || r.URL.Path != "/v1/traces" {
			t.Errorf("invalid export request to %s: %v", r.URL, err)
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		for _, resource := range data.ResourceSpans {
			for _, scope := range resource.ScopeSpans {
				c.spans = append(c.spans, scope.Spans...)
			}
		}
	}))
	t.Cleanup(server.Close)
	c.env = "OTEL_EXPORTER_OTLP_ENDPOINT=" + server.URL
	return c
}

// listPaths returns the path of each span from its root, and its links. It fails the test if a span is malformed.
func (c *spanCollector) listPaths() (paths []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, span := range c.spans {
		if !bytes.Equal(span.TraceId, c.spans[0].TraceId) || c.findSpanIndex(span.SpanId) != i || span.EndTimeUnixNano < span.StartTimeUnixNano {
			c.t.Errorf("the span belongs to another trace, is a duplicate, or ends before it starts: %v", span)
		}
		path := c.getSpanPath(span.SpanId)
		paths = append(paths, path)
		if span.Status.GetCode() == otlp.Status_STATUS_CODE_ERROR {
			paths = append(paths, path+" failed")
		}
		for _, link := range span.Links {
			paths = append(paths, path+" links to "+c.spans[c.findSpanIndex(link.SpanId)].Name)
		}
	}
	return paths
}

func (c *spanCollector) findSpanIndex(id []byte) int {
	return slices.IndexFunc(c.spans, func(s *otlp.Span) bool { return bytes.Equal(s.SpanId, id) })
}

func (c *spanCollector) getSpanPath(id []byte) string {
	i := c.findSpanIndex(id)
	if i < 0 {
		if parent := hex.EncodeToString(id); parent != "" && parent != ciSpan {
			c.t.Errorf("the span %s was never exported", parent)
		}
		return hex.EncodeToString(id)
	}
	name := c.spans[i].Name
	for _, attr := range c.spans[i].Attributes {
		if attr.Key == "muster.task" && name == "task" {
			name = attr.Value.GetStringValue()
		}
	}
	return c.getSpanPath(c.spans[i].ParentSpanId) + "/" + name
}

func (c *spanCollector) expectPaths(prefix string, expectedPaths ...string) {
	c.t.Helper()
	paths := c.listPaths()
	for _, expected := range expectedPaths {
		if !slices.Contains(paths, prefix+expected) {
			c.t.Errorf("%q is not among:\n%s", prefix+expected, strings.Join(paths, "\n"))
		}
	}
}
