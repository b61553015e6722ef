package review

import (
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"text/template"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/toolloop"
	"github.com/muster/muster/shared/truncate"
)

// guideFileName is the file in a repository's root directory that guides its reviews.
const guideFileName = "REVIEW.md"

// maxListBytes limits a list of paths in a prompt.
const maxListBytes = 4000

//go:embed prompts
var promptFiles embed.FS

var promptTemplates = template.Must(template.New("").Funcs(template.FuncMap{
	"untrusted":   quoteUntrusted,
	"lines":       func(items []string) string { return strings.Join(items, "\n") },
	"paths":       formatList[string],
	"editedTests": formatList[job.EditedTest],
}).ParseFS(promptFiles, "prompts/*.md"))

// renderPrompt executes the template in the file name of the directory prompts.
func renderPrompt[Data any](name string, data Data) (string, error) {
	var text strings.Builder
	err := promptTemplates.ExecuteTemplate(&text, name, data)
	return strings.TrimSpace(text.String()), err
}

// formatList returns one line for each item, truncated to maxListBytes.
func formatList[Item any](items []Item) string {
	var text strings.Builder
	for _, item := range items {
		fmt.Fprintln(&text, item)
	}
	return truncate.Middle(strings.TrimSpace(text.String()), maxListBytes)
}

// quoteUntrusted encloses text in tags that contain its hash, so that text cannot contain the closing tag.
func quoteUntrusted(label, text string) string {
	tag := fmt.Sprintf("untrusted-%s-%.8x", label, sha256.Sum256([]byte(text)))
	return fmt.Sprintf("<%s>\n%s\n</%s>", tag, strings.TrimSuffix(text, "\n"), tag)
}

// readGuide returns guideFileName as of the mission's base, so that no change can rewrite its own guide. It returns ""
// if the base has no such file. A guide that cannot be read is a job.CauseReview failure.
func readGuide(input Input) (string, error) {
	files, err := input.Store.OpenFS(input.Base)
	if err != nil {
		return "", err
	}
	return readGuideFile(files)
}

func readGuideFile(files fs.FS) (string, error) {
	info, err := fs.Stat(files, guideFileName)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	name := guideFileName
	if info.Mode().Type() == fs.ModeSymlink {
		target, err := fs.ReadFile(files, guideFileName) // git stores a link's target as its content
		if err != nil {
			return "", err
		}
		name = path.Clean(string(target))
	}
	guide, err := toolloop.Repository{Files: files}.ReadDocument(name)
	if err != nil {
		return "", job.Failf(job.CauseReview, "%s in the mission's base cannot be read: %v", guideFileName, err)
	}
	return guide, nil
}
