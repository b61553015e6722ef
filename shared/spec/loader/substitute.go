package loader

import (
	"cmp"
	"strings"

	"github.com/muster/muster/shared/spec"
)

// taskTemplate is a for_each task with its commands parsed.
type taskTemplate struct {
	task             spec.Task
	run, testCommand commandTemplate
}

func newTaskTemplate(t spec.Task) *taskTemplate {
	return &taskTemplate{task: t, run: parseCommandTemplate(t.Run), testCommand: parseCommandTemplate(t.Validation.TestCommand)}
}

// instantiateTask returns the task for one batch of files. It does not assign an ID.
func (template *taskTemplate) instantiateTask(files []string) (expanded spec.Task, err error) {
	t := template.task
	substituteText := func(text string) string { return strings.ReplaceAll(text, placeholder, strings.Join(files, ", ")) }
	expanded = t
	expanded.ForEach = nil
	expanded.Batch = 0
	expanded.Instructions = nil
	expanded.Operations = nil
	expanded.Title = formatBatchTitle(t, files)
	for _, text := range t.Instructions {
		expanded.Instructions = append(expanded.Instructions, substituteText(text))
	}
	for _, op := range t.Operations {
		expanded.Operations = append(expanded.Operations, instantiateOperation(op, files, substituteText)...)
	}
	patterns := t.AffectedFiles
	if patterns == nil {
		patterns = []string{placeholder}
	}
	expanded.AffectedFiles = substituteEntries(patterns, files, globEscaper.Replace)
	expanded.Creates = append(substituteEntries(t.Creates, files, strings.Clone), formatGroupName(t.ID))
	expanded.Uses = substituteEntries(t.Uses, files, strings.Clone)
	expanded.Validation.SuccessCriteria = substituteText(t.Validation.SuccessCriteria)
	var testErr error
	expanded.Run, err = template.run.substituteFiles(files)
	expanded.Validation.TestCommand, testErr = template.testCommand.substituteFiles(files)
	return expanded, cmp.Or(err, testErr)
}

func instantiateOperation(op spec.Operation, files []string, substituteText func(string) string) (expanded []spec.Operation) {
	if !strings.Contains(op.File+op.To, placeholder) {
		op.Instruction = substituteText(op.Instruction)
		op.Template = substituteText(op.Template)
		return []spec.Operation{op}
	}
	for _, file := range files {
		substitute := strings.NewReplacer(placeholder, file).Replace
		expanded = append(expanded, spec.Operation{
			Type: op.Type, File: substitute(op.File), To: substitute(op.To),
			Instruction: substitute(op.Instruction), Template: substitute(op.Template),
		})
	}
	return expanded
}

// globEscaper converts a file name to a pattern. Patterns have no escape character, so a backslash becomes a wildcard.
var globEscaper = strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]", "{", "[{]", "}", "[}]", "~", "[~]", `\`, "?")

// substituteEntries replaces each entry that contains the placeholder by one entry for each file.
func substituteEntries(entries, files []string, escape func(string) string) (expanded []string) {
	for _, entry := range entries {
		if !strings.Contains(entry, placeholder) {
			expanded = append(expanded, entry)
			continue
		}
		for _, file := range files {
			expanded = append(expanded, strings.ReplaceAll(entry, placeholder, escape(file)))
		}
	}
	return expanded
}
