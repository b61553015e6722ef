package spec

import (
	"cmp"
	"slices"
	"time"
)

// Task is one unit of work, which lands as one commit.
type Task struct {
	ID              string      `json:"task_id" spec:"id,emit" jsonschema:"A short name that is unique in the mission."`
	Title           string      `json:"title,omitempty" spec:"title,emit" jsonschema:"One line, which becomes the commit's subject."`
	Priority        Priority    `json:"priority,omitempty" spec:"emit" jsonschema:"Orders tasks that are ready at the same time. Default: NORMAL."`
	Instructions    []string    `json:"instructions,omitempty" spec:"prose,emit" jsonschema:"What the agent should do. It sees no other task, so say all that it needs."`
	Operations      []Operation `json:"operations,omitempty" spec:"emit" jsonschema:"Instructions about single files."`
	Run             string      `json:"run,omitempty" jsonschema:"A shell command that makes the change, instead of an agent."`
	ForEach         []string    `json:"for_each,omitempty" spec:"pattern" jsonschema:"Files, folders or globs. Makes one task for each file of the base commit that matches, with {file} filled in."`
	Batch           int         `json:"batch,omitempty" spec:"positive" jsonschema:"How many of for_each's files go into one task. Default: 1."`
	Repo            string      `json:"repo,omitempty" jsonschema:"The name, in repos, of the repository to change. Default: the current one."`
	AffectedFiles   []string    `json:"affected_files,omitempty" spec:"pattern,emit" jsonschema:"The files, folders or globs that the task will change, relative to the repository's root. Tasks that overlap run one at a time."`
	DependsOn       []string    `json:"depends_on,omitempty" spec:"id,emit" jsonschema:"The ids of the tasks whose changes this one needs."`
	Creates         []string    `json:"creates,omitempty" spec:"emit" jsonschema:"Names of things that this task adds, such as a type or an endpoint."`
	Uses            []string    `json:"uses,omitempty" spec:"emit" jsonschema:"Names that this task needs. It depends on every task that creates one of them."`
	Difficulty      Difficulty  `json:"difficulty,omitempty" spec:"emit,agentonly" jsonschema:"easy: mechanical, or spelled out in full. medium: ordinary work that follows existing code. hard: needs design, debugging or subtle reasoning."`
	Validation      Validation  `json:"validation,omitzero" spec:"emit" jsonschema:"How the result is tested."`
	Timeout         Duration    `json:"timeout,omitzero" spec:"duration" jsonschema:"How long one attempt may work. Default: 30m."`
	TTL             Duration    `json:"ttl,omitzero" spec:"ttl" jsonschema:"How long the task may wait for a worker. Default: 24h."`
	MaxAttempts     int         `json:"max_attempts,omitempty" spec:"positive" jsonschema:"How many failures of its own end the task. Default: 3."`
	Agent           string      `json:"agent,omitempty" spec:"agent,agentonly" jsonschema:"Replaces the mission's agent."`
	Model           string      `json:"model,omitempty" spec:"model,agentonly" jsonschema:"Replaces the mission's model."`
	Budget          Budget      `json:"budget,omitzero" spec:"agentonly" jsonschema:"What this task and its subtasks may spend."`
	AllowedTools    []string    `json:"allowed_tools,omitempty" spec:"agentonly" jsonschema:"The only tools that the agent gets."`
	DisallowedTools []string    `json:"disallowed_tools,omitempty" spec:"agentonly" jsonschema:"Tools that the agent does not get."`
	AllowEmpty      bool        `json:"allow_empty,omitempty" spec:"emit" jsonschema:"If true, an agent that changes nothing has not failed."`
}

// Operation is an instruction about one file.
type Operation struct {
	Type        OperationType `json:"type" jsonschema:"What happens to the file."`
	File        string        `json:"file" spec:"file" jsonschema:"The file, relative to the repository's root."`
	Instruction string        `json:"instruction,omitempty" jsonschema:"What to do. An edit or a create needs this or a template."`
	Template    string        `json:"template,omitempty" spec:"template" jsonschema:"A file under .muster/templates/, or else a hint for the agent."`
	To          string        `json:"to,omitempty" spec:"file" jsonschema:"The new path, for a rename."`
}

// OperationType is the kind of an Operation.
type OperationType string

// The operation types.
const (
	Edit   OperationType = "edit"
	Create OperationType = "create"
	Delete OperationType = "delete"
	Rename OperationType = "rename"
)

// Validation describes how a task's result is tested. Only the command's exit code determines the outcome.
type Validation struct {
	TestCommand     string `json:"test_command,omitempty" jsonschema:"A shell command, run at the repository's root, that exits 0 when the task is done."`
	SuccessCriteria string `json:"success_criteria,omitempty" jsonschema:"What done means, in words for the agent and for reports."`
}

// Priority orders tasks that are ready at the same time. The empty value means Normal.
type Priority string

// The priorities.
const (
	Critical   Priority = "CRITICAL"
	High       Priority = "HIGH"
	Normal     Priority = "NORMAL"
	Low        Priority = "LOW"
	Background Priority = "BACKGROUND"
)

// Priorities lists the priorities, most urgent first.
var Priorities = [...]Priority{Critical, High, Normal, Low, Background}

// Level is the priority's index in Priorities.
func (p Priority) Level() int { return slices.Index(Priorities[:], cmp.Or(p, Normal)) }

// ListFiles returns the files, directories and globs that the task declares, sorted and without duplicates.
func (t *Task) ListFiles() []string {
	files := slices.Clone(t.AffectedFiles)
	for _, op := range t.Operations {
		files = append(files, op.File)
		if op.To != "" {
			files = append(files, op.To)
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// UsesModel reports whether an agent runs the task, as opposed to a shell command.
func (t Task) UsesModel() bool { return t.Run == "" }

// GetTimeout returns the time limit of one attempt.
func (t *Task) GetTimeout() time.Duration { return cmp.Or(time.Duration(t.Timeout), 30*time.Minute) }

// GetTTL returns how long the task may wait for a worker.
func (t *Task) GetTTL() time.Duration { return cmp.Or(time.Duration(t.TTL), 24*time.Hour) }

// GetMaxAttempts returns the number of counted failures after which the task fails.
func (t *Task) GetMaxAttempts() int { return cmp.Or(t.MaxAttempts, 3) }

// HasForEach reports whether the task is a template that expands to one task for each batch of files.
func (t Task) HasForEach() bool { return len(t.ForEach) > 0 }
