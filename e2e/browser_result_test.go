//go:build browser

package e2e

import "testing"

func TestBrowserShowsResultAsText(t *testing.T) {
	h := newHarness(t)
	runMissionWithNote(h)
	b := openBrowser(t, h.startDashboard().URL)
	b.navigateTo("/missions/" + h.runForStatus(0, "status").ID + "/result")
	b.waitForText(".result", "A model reviewed and approved 1 landed change.", "I wrote the greeting.", "<img src=x> [link](https://example.com)")
	if count := evaluateScript[int](b, `document.querySelectorAll('.result img, .result h1, .result a[href^="http"]').length`); count > 0 {
		t.Errorf("the reviewer's note became %d elements", count)
	}
	b.saveScreenshots("result")
	b.clickElement(".result a", "greet")
	b.clickElement(".drawer button", "Reviews")
	b.waitForText(".drawer", "Review after attempt 1", "submit_review")
}
