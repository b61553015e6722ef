package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const maxLessonCount = 1000

// newAllFeaturesSystem returns Muster with every optional feature enabled: a hub that exports traces, has a webhook and the
// maximum number of lessons, is scraped each second, and streams to a dashboard. Its time includes the hub's startup.
func newAllFeaturesSystem(binary string) system {
	return func(ctx context.Context, directories runDirectories, w workload) (result, error) {
		if err := importLessons(ctx, binary, directories); err != nil {
			return result{}, err
		}
		var traces atomic.Int64
		receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			if n, _ := io.Copy(io.Discard, r.Body); r.URL.Path == "/v1/traces" {
				traces.Add(n)
			}
		}))
		defer receiver.Close()

		startTime := time.Now()
		h, err := startHub(ctx, binary, directories, w, receiver.URL)
		if err != nil {
			return result{}, err
		}
		startupDuration := time.Since(startTime)
		r, err := h.watchDuring(ctx, func() (result, error) { return newMusterSystem(binary)(ctx, directories, w) })
		r.elapsed += startupDuration
		r.peakMemory = max(r.peakMemory, readPeakMemory(h.pid))
		h.stop()
		if err == nil && traces.Load() == 0 {
			err = errors.New("the hub sent no trace")
		}
		return r, err
	}
}

func importLessons(ctx context.Context, binary string, directories runDirectories) error {
	var lessons strings.Builder
	for i := range maxLessonCount {
		fmt.Fprintf(&lessons, "Section %d of %s is read by rule %d\n", i%sectionCount, formatSourcePath(i%sourceFileCount), i)
	}
	cmd := directories.newMusterCommand(ctx, binary, "lessons", "import", "-")
	cmd.Stdin = strings.NewReader(lessons.String())
	_, err := runCommand(cmd)
	return err
}

// hub is a running muster serve.
type hub struct {
	dashboardEndpoint
	metrics, metricsToken string
	pid                   int
	stop                  func()
}

func startHub(ctx context.Context, binary string, directories runDirectories, w workload, receiver string) (h hub, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return h, err
	}
	monitor := listener.Addr().String()
	listener.Close()
	h.metrics = "http://" + monitor + "/metrics"
	h.metricsToken = rand.Text()

	serverCtx, closeFunc := context.WithCancel(ctx)
	cmd := directories.newMusterCommand(serverCtx, binary, append([]string{"serve", "--json", "--dashboard", "127.0.0.1:0", "--monitor", monitor}, w.getWorkerFlags()...)...)
	cmd.Env = append(cmd.Env, "MUSTER_METRICS_TOKEN="+h.metricsToken, "OTEL_EXPORTER_OTLP_ENDPOINT="+receiver,
		"MUSTER_WEBHOOK_URL="+receiver+"/webhook", "MUSTER_WEBHOOK_SECRET="+rand.Text())
	h.stop = func() { closeFunc(); _ = cmd.Wait() }
	var hubInfo struct{ Dashboard string }
	err = startAndRead(cmd, &hubInfo)
	if err == nil {
		h.pid = cmd.Process.Pid
		h.dashboardEndpoint, err = getHubDashboard(hubInfo.Dashboard, directories)
	}
	if err != nil {
		h.stop()
	}
	return h, err
}

func getHubDashboard(link string, directories runDirectories) (dashboardEndpoint, error) {
	address, err := url.Parse(link)
	if err != nil {
		return dashboardEndpoint{}, err
	}
	token, err := os.ReadFile(filepath.Join(directories.getStateDirectory(), "dashboard.token"))
	return dashboardEndpoint{URL: link, API: "http://" + address.Host + "/api/v1", Token: strings.TrimSpace(string(token))}, err
}

// watchDuring scrapes the hub's metrics and reads its dashboard stream until run returns.
func (h hub) watchDuring(ctx context.Context, run func() (result, error)) (result, error) {
	caseOutcome := make(chan struct{})
	var scraping errgroup.Group
	scraping.Go(func() error {
		for tick := time.Tick(time.Second); ; {
			err := sendHTTPRequest(ctx, http.MethodGet, h.metrics, h.metricsToken, discardBody)
			if err != nil {
				return err
			}
			select {
			case <-caseOutcome:
				return nil
			case <-tick:
			}
		}
	})
	r, err := h.viewDuring(ctx, openReadingViewer, run)
	close(caseOutcome)
	return r, cmp.Or(err, scraping.Wait())
}
