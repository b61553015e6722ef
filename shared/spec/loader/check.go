package loader

import (
	"encoding/json"

	"github.com/muster/muster/shared/redact"
	"github.com/muster/muster/shared/spec"
)

const (
	maxFileBytes = 16 << 20
	maxTaskBytes = 256 << 10

	fileTooLargeMessage = "the file is over the limit of 16 MiB"
	taskTooLargeFormat  = "task %s is over the limit of 256 KiB"
)

// finishTask runs the checks that involve several keys, and derives the title. If hasUnknownKey is true, it does not
// report missing keys, because the unknown key may be a misspelling of one.
func (d *decoder) finishTask(t *spec.Task, p *location, hasUnknownKey bool) {
	d.taskLocations = append(d.taskLocations, p)
	switch forAgent := p.hasKey("instructions") || p.hasKey("operations"); {
	case forAgent && p.hasKey("run"):
		d.addKeyErrorf(p, "run", "task %s has both run and instructions or operations; split it in two", spec.QuoteText(t.ID))
	case p.hasKey("run"):
		d.checkRunTask(t, p)
	case forAgent, hasUnknownKey:
	case d.emitted:
		d.addErrorf(p.line, "task %s needs instructions or operations", spec.QuoteText(t.ID))
	default:
		d.addErrorf(p.line, "task %s needs instructions, operations or run", spec.QuoteText(t.ID))
	}
	if p.hasKey("batch") && !p.hasKey("for_each") && !hasUnknownKey {
		d.addKeyErrorf(p, "batch", "batch groups the files of for_each, which task %s does not have", spec.QuoteText(t.ID))
	}
	if t.Title == "" {
		t.Title = deriveTitle(t)
	}
	t.Title = redact.New().String(t.Title) // the title becomes the commit's subject
	if stored, _ := json.Marshal(t); len(stored) > maxTaskBytes {
		d.addErrorf(p.line, taskTooLargeFormat+"; put long text in a file of the repository", spec.QuoteText(t.ID))
	}
}

func (d *decoder) checkRunTask(t *spec.Task, p *location) {
	for _, k := range getKeySet(taskType).keys {
		if k.agentOnly && p.hasKey(k.name) {
			d.addKeyErrorf(p, k.name, "%s is for agents, and task %s runs a command; remove it", k.name, spec.QuoteText(t.ID))
		}
	}
	if p.hasKey("allow_empty") && !t.AllowEmpty {
		d.addKeyErrorf(p, "allow_empty", "allow_empty: a run task may always change nothing; check with a test_command instead")
	}
}

func (d *decoder) checkOperation(op *spec.Operation, p *location) {
	switch {
	case op.Type == "":
	case op.Type == spec.Rename && !p.hasKey("to"):
		d.addErrorf(p.line, `a rename needs "to"`)
	case op.Type == spec.Rename && op.To != "" && op.To == op.File:
		d.addKeyErrorf(p, "to", "to: %s is the same path as file", spec.QuoteText(op.To))
	case op.Type != spec.Rename && p.hasKey("to"):
		d.addKeyErrorf(p, "to", `only a rename has "to"`)
	case (op.Type == spec.Edit || op.Type == spec.Create) && !p.hasKey("instruction") && !p.hasKey("template"):
		d.addErrorf(p.line, "an operation of type %s needs an instruction or a template", op.Type)
	}
}
