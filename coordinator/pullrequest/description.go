package pullrequest

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/report"
)

const (
	// maxBodyLength is GitHub's limit in characters. A length in bytes is an upper bound of that.
	maxBodyLength = 65536
	// reservedBodyBytes is left free for text that users add.
	reservedBodyBytes = 8 << 10
	partialMarker     = "<!-- partial -->"
	preexistingMarker = "<!-- joined -->"
)

// description is the mission's section of a pull request body, between two markers. The rest of the body is never changed.
type description struct {
	mission          *mission.Mission
	repo             *mission.Repo
	document         report.Document
	incompleteReason string
	// preexisting is true if the pull request is older than the mission.
	preexisting bool
}

func newDescription(m *mission.Mission, r *mission.Repo) *description {
	return &description{mission: m, repo: r, document: report.BuildForRepos(m, []*mission.Repo{r}), incompleteReason: GetIncompleteReason(m)}
}

// GetIncompleteReason returns why a pull request has only part of a mission, or "". It ignores follow-up tasks.
func GetIncompleteReason(m *mission.Mission) string { return client.DescribeMissingWork(m, isFollowUp) }

func (d *description) formatTitle() string {
	title := d.mission.Summary().Title
	if n := len(d.repo.Landed); d.mission.Goal == "" && n > 0 {
		title = d.repo.Landed[0].Spec.Title
		if n > 1 {
			title = fmt.Sprintf("%s, and %d more", report.SanitizeText(title, 100), n-1)
		}
	}
	return cmp.Or(report.SanitizeText(title, 120), "Mission "+d.mission.ID)
}

func (d *description) getMarkers() (begin, end string) {
	return "<!-- muster " + d.mission.ID + " -->", "<!-- /muster " + d.mission.ID + " -->"
}

// splitBody splits body around the mission's section. section is empty if either marker is missing.
func (d *description) splitBody(body string) (before, section, after string) {
	begin, end := d.getMarkers()
	if stop := strings.LastIndex(body, end); stop >= 0 {
		if start := strings.LastIndex(body[:stop], begin); start >= 0 {
			return body[:start], body[start : stop+len(end)], body[stop+len(end):]
		}
	}
	if body != "" {
		body += "\n\n"
	}
	return body, "", ""
}

func (d *description) isIn(body string) bool {
	_, section, _ := d.splitBody(body)
	return section != ""
}

func (d *description) hasMarker(body, marker string) bool {
	_, section, _ := d.splitBody(body)
	return strings.Contains(section, marker)
}

// insertInto returns body with the section added or replaced. It returns body unchanged if even the summary exceeds the limit.
func (d *description) insertInto(body string) string {
	before, _, after := d.splitBody(body)
	if updated := before + d.formatSection(maxBodyLength-reservedBodyBytes-len(before)-len(after)) + after; len([]rune(updated)) <= maxBodyLength {
		return updated
	}
	return body
}

func (d *description) formatSection(maxBytes int) string {
	begin, end := d.getMarkers()
	var b strings.Builder
	b.WriteString(begin + "\n")
	if d.preexisting {
		b.WriteString(preexistingMarker + "\n")
	}
	if d.incompleteReason != "" {
		fmt.Fprintf(&b, "%s\n\n**Only part of the mission is here:** %s\n", partialMarker, report.FormatCodeSpan(d.incompleteReason, 500))
	}
	b.WriteString("\n" + d.document.FormatMarkdownWithin(maxBytes-b.Len()))
	return b.String() + "\n" + end
}
