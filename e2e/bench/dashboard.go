package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/chromedp/chromedp"
)

// dashboardEndpoint is what muster dashboard --json prints.
type dashboardEndpoint struct{ URL, API, Token string }

// viewer opens a dashboard. The function that it returns shows a mission until the context ends.
type viewer func(context.Context, dashboardEndpoint) (follow func(mission string) error, err error)

// newSystemWithDashboard returns Muster with a dashboard open on its state directory for the whole run.
func newSystemWithDashboard(binary string, open viewer) system {
	return func(ctx context.Context, directories runDirectories, w workload) (result, error) {
		s, closeFunc, err := startDashboard(ctx, binary, directories)
		if err != nil {
			return result{}, err
		}
		defer closeFunc()
		return s.viewDuring(ctx, open, func() (result, error) { return newMusterSystem(binary)(ctx, directories, w) })
	}
}

func startDashboard(ctx context.Context, binary string, directories runDirectories) (s dashboardEndpoint, closeFunc func(), err error) {
	serverCtx, stop := context.WithCancel(ctx)
	cmd := directories.newMusterCommand(serverCtx, binary, "dashboard", "--json", "--listen", "127.0.0.1:0")
	closeFunc = func() { stop(); _ = cmd.Wait() }
	err = startAndRead(cmd, &s)
	if err != nil {
		closeFunc()
	}
	return s, closeFunc, err
}

// startAndRead starts a server, and decodes the JSON that it prints into endpoint.
func startAndRead[T any](cmd *exec.Cmd, endpoint *T) error {
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err == nil {
		err = json.NewDecoder(out).Decode(endpoint)
	}
	if err != nil {
		return fmt.Errorf("start muster %s: %w", cmd.Args[1], err)
	}
	return nil
}

// viewDuring shows the mission that a run submits, for as long as the run takes.
func (s dashboardEndpoint) viewDuring(ctx context.Context, open viewer, run func() (result, error)) (result, error) {
	viewerCtx, stop := context.WithCancel(ctx)
	defer stop()
	follow, err := open(viewerCtx, s)
	if err != nil {
		return result{}, err
	}
	listed := make(chan struct{})
	followed := make(chan error, 1)
	go func() {
		mission, err := s.waitForFirstMission(viewerCtx)
		close(listed)
		if err == nil {
			err = follow(mission)
		}
		followed <- err
	}()
	r, err := run()
	if err != nil {
		return r, err
	}
	// A short run can end before the dashboard lists it.
	<-listed
	stop()
	if err := <-followed; !errors.Is(err, context.Canceled) {
		return r, err
	}
	return r, nil
}

func (s dashboardEndpoint) openStream(ctx context.Context, mission string, read func(io.Reader) error) error {
	return sendHTTPRequest(ctx, http.MethodGet, s.API+"/stream?mission="+mission, s.Token, read)
}

func sendHTTPRequest(ctx context.Context, method, url, token string, read func(io.Reader) error) error {
	request, err := http.NewRequestWithContext(ctx, method, url, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s returned %s", url, response.Status)
	}
	return read(response.Body)
}

func discardBody(body io.Reader) error {
	_, err := io.Copy(io.Discard, body)
	return err
}

func (s dashboardEndpoint) waitForFirstMission(ctx context.Context) (id string, err error) {
	err = s.openStream(ctx, "", func(body io.Reader) error {
		for lines := bufio.NewScanner(body); lines.Scan(); {
			var list struct{ Items []struct{ ID string } }
			if json.Unmarshal([]byte(strings.TrimPrefix(lines.Text(), "data: ")), &list) == nil && len(list.Items) > 0 {
				id = list.Items[0].ID
				return nil
			}
		}
		return errors.New("the dashboard listed no mission")
	})
	return id, err
}

// openReadingViewer reads the event stream as the page does, but renders nothing.
func openReadingViewer(ctx context.Context, s dashboardEndpoint) (func(string) error, error) {
	return func(mission string) error {
		return s.openStream(ctx, mission, func(body io.Reader) error {
			if err := discardBody(body); ctx.Err() == nil {
				return errors.Join(errors.New("the dashboard's stream ended early"), err)
			}
			return nil
		})
	}, nil
}

// openStalledViewer opens the event stream, and never reads it.
func openStalledViewer(ctx context.Context, s dashboardEndpoint) (func(string) error, error) {
	return func(mission string) error {
		return s.openStream(ctx, mission, func(io.Reader) error {
			<-ctx.Done()
			return nil
		})
	}, nil
}

// newBrowserViewer shows the page in a headless browser, which shares the machine with the run.
func newBrowserViewer(program string) viewer {
	return func(ctx context.Context, s dashboardEndpoint) (func(string) error, error) {
		ctx, closeBrowser := chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU,
			chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))...)
		ctx, _ = chromedp.NewContext(ctx)
		// The browser's startup is excluded from the measurement.
		if err := chromedp.Do(ctx, chromedp.Navigate(s.URL), chromedp.Sleep(2*time.Second)); err != nil {
			closeBrowser()
			return nil, err
		}
		return func(mission string) error {
			defer closeBrowser()
			_, err := chromedp.Run(ctx, chromedp.Evaluate[string](fmt.Sprintf("location.hash = '/missions/%s'", mission)))
			<-ctx.Done()
			return err
		}, nil
	}
}
