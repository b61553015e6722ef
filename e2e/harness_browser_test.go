//go:build browser

package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/performance"
	"github.com/chromedp/chromedp"
)

// browser is a tab of headless Chromium. Any error in its console fails the test.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func openBrowser(t *testing.T, url string) *browser {
	t.Helper()
	program, err := exec.LookPath("chromium")
	requireNoError(t, err)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, stop := context.WithTimeout(context.Background(), 10*waitTimeout)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewContext(ctx)
	b := &browser{t, ctx}
	b.runActions(chromedp.EmulateViewport(1280, 800))
	messages := chromedp.Console(ctx)
	consoleClosed := make(chan struct{})
	go func() {
		defer close(consoleClosed)
		for message, err := range messages {
			if err != nil { // the browser has exited
				return
			}
			// Tests stop servers and send invalid tokens on purpose, so failed requests are not errors.
			if text := fmt.Sprintf("%+v", message); message.Text != "" && !strings.Contains(text, "Failed to load resource") {
				t.Errorf("unexpected console message: %s", text)
			}
		}
	}()
	t.Cleanup(func() {
		stop()
		<-consoleClosed
	})
	b.runActions(chromedp.Navigate(url))
	return b
}

func (b *browser) runActions(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	requireNoError(b.t, chromedp.Do(b.ctx, steps...))
}

func evaluateScript[T any](b *browser, script string, args ...any) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf(script, args...), chromedp.EvalAwaitPromise))
	requireNoError(b.t, err)
	return value
}

func (b *browser) navigateTo(route string) {
	b.t.Helper()
	evaluateScript[string](b, `location.hash = %q`, route)
}

// waitForText waits until each of texts appears in the elements that match selector.
func (b *browser) waitForText(selector string, texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		requireNoError(b.t, waitUntil(func() error {
			return checkContains(evaluateScript[string](b, `[...document.querySelectorAll(%q)].map(e => e.innerText).join('\n')`, selector), text)
		}))
	}
}

// clickElement waits for an element that matches selector and contains text, and clicks the first one.
func (b *browser) clickElement(selector, text string) {
	b.t.Helper()
	b.waitForText(selector, text)
	position := evaluateScript[[2]float64](b, `{
		const target = [...document.querySelectorAll(%q)].find(e => e.innerText.includes(%q));
		target.scrollIntoView({block: 'nearest'});
		const box = target.getBoundingClientRect();
		[box.x + box.width / 2, box.y + box.height / 2];
	}`, selector, text)
	b.runActions(chromedp.MouseClickXY(position[0], position[1]))
}

func (b *browser) pressKeys(keys string) {
	b.t.Helper()
	b.runActions(chromedp.KeyEvent(keys))
	b.waitForPaint()
}

// waitForPaint waits until pending DOM changes are painted.
func (b *browser) waitForPaint() {
	b.t.Helper()
	evaluateScript[float64](b, `new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))`)
}

func (b *browser) saveScreenshots(name string) {
	dir := os.Getenv("MUSTER_TEST_SCREENSHOTS")
	if dir == "" {
		return
	}
	for _, theme := range []string{"dark", "light"} {
		evaluateScript[bool](b, `for (const _ of [1, 2]) if (document.documentElement.dataset.theme !== %q) document.querySelector('[aria-label^=Theme]').click(); true`, theme)
		b.waitForPaint()
		image, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
		requireNoError(b.t, err)
		requireNoError(b.t, os.WriteFile(filepath.Join(dir, name+"-"+theme+".png"), image, 0o644))
	}
}

// getMainThreadTime returns the CPU time that the page has used for scripts, layout and painting.
func (b *browser) getMainThreadTime() (spent time.Duration) {
	reply, err := chromedp.Call(b.ctx, performance.GetMetrics, struct{}{})
	requireNoError(b.t, err)
	for _, metric := range reply.Metrics {
		if metric.Name == "TaskDuration" {
			spent = time.Duration(metric.Value * float64(time.Second))
		}
	}
	return spent
}
