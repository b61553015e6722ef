// Package spec defines missions and tasks, their dependency graph, and the checks that apply to tasks from any source.
// Package loader decodes them from files.
//
// The JSON encoding of these types is stored in the event log, so the name and meaning of a field never change.
package spec

import (
	"cmp"
	"slices"
	"time"

	"github.com/muster/muster/shared/pathset"
)

// DefaultsFileName is the file in a repository's root directory that contains its default settings.
const DefaultsFileName = ".muster.yaml"

// Mission is a goal, a list of tasks, or both.
type Mission struct {
	Version  int      `json:"version,omitempty" spec:"version" jsonschema:"The version of this format: 1."`
	Goal     string   `json:"goal,omitempty" jsonschema:"What the planners should achieve. Optional when tasks are given."`
	Planners []string `json:"planners,omitzero" jsonschema:"One planner runs for each focus, side by side. Default: one, if there is a goal. With [], the goal only informs the agents."`
	Base     string   `json:"base,omitempty" spec:"revision" jsonschema:"The commit to start from. Default: HEAD."`
	Branch   string   `json:"branch,omitempty" spec:"branch" jsonschema:"The result branch; an existing one is continued. Default: muster/<id>."`
	Settings
	Repos map[string]Repo `json:"repos,omitempty" jsonschema:"The repositories of a mission that spans several, by name."`
	Tasks []Task          `json:"tasks,omitempty" jsonschema:"The tasks that are known from the start."`
}

// Settings are the keys that apply to every task of a mission. A nil list means the default, and an empty list means
// none.
type Settings struct {
	Gate            string       `json:"gate,omitempty" spec:"gate" jsonschema:"The command that the merged tree must pass; none switches it off."`
	GateTimeout     Duration     `json:"gate_timeout,omitzero" spec:"duration" jsonschema:"How long one gate run may take, and so may until, setup, before and after. Default: 30m."`
	GateReport      string       `json:"gate_report,omitempty" spec:"pattern" jsonschema:"The JUnit XML that the gate writes. Only new failures and lost tests then count."`
	Until           string       `json:"until,omitempty" jsonschema:"The goal is met when this command passes. Planners plan again until then, 3 rounds at most."`
	Setup           string       `json:"setup,omitempty" jsonschema:"Installs dependencies. It runs once for each set of them, and all workspaces share the result."`
	Copy            []string     `json:"copy,omitzero" spec:"pattern" jsonschema:"Ignored files that workspaces need, such as .env. They are redacted, and never committed."`
	Before          string       `json:"before,omitempty" jsonschema:"Runs before every attempt and gate run. What it starts lives until after has run."`
	After           string       `json:"after,omitempty" jsonschema:"Runs after every attempt and gate run."`
	MergeFiles      []string     `json:"merge_files,omitzero" spec:"pattern" jsonschema:"Files that are merged, not locked. Default: manifests, lock files and changelogs."`
	Regenerate      []Regenerate `json:"regenerate,omitzero" jsonschema:"Commands that rebuild lock files when changes conflict in them."`
	Allow           []string     `json:"allow,omitzero" spec:"pattern" jsonschema:"What tasks may change. Default: the whole repository."`
	Protect         []string     `json:"protect,omitzero" spec:"pattern" jsonschema:"Protected files. Default: CI configuration and .muster.yaml."`
	RequireApproval []Approval   `json:"require_approval,omitzero" jsonschema:"The kinds of change that wait for a person. Default: deletions, protected, tests and artifacts."`
	SecretFixtures  []string     `json:"secret_fixtures,omitzero" spec:"pattern" jsonschema:"Files to which a change may add made-up keys. Anywhere else, a key is refused."`
	Atomic          bool         `json:"atomic,omitempty" jsonschema:"If true, the branch gets every task or none."`
	Agent           string       `json:"agent,omitempty" spec:"agent" jsonschema:"builtin (the default), claude, codex or acp:COMMAND."`
	Model           string       `json:"model,omitempty" spec:"model" jsonschema:"auto (the default), anthropic/MODEL or openai/MODEL."`
	FallbackModel   string       `json:"fallback_model,omitempty" spec:"model" jsonschema:"The model to use when the first is unavailable."`
	Review          string       `json:"review,omitempty" spec:"review" jsonschema:"The model that reviews each agent's change and the goal: auto (the default), none, anthropic/MODEL or openai/MODEL."`
	Budget          Budget       `json:"budget,omitzero" jsonschema:"What the whole mission may spend."`
	Unmetered       bool         `json:"unmetered,omitempty" jsonschema:"If true, ACP agents use a login or a key of their own, and no budget limits them."`
	MaxTasks        *int         `json:"max_tasks,omitempty" spec:"count" jsonschema:"How many tasks planners and agents may add. Default: 200."`
	Env             []string     `json:"env,omitzero" spec:"env" jsonschema:"The worker's variables that commands may see, each as NAME or NAME=value."`
	Network         []string     `json:"network,omitzero" spec:"network" jsonschema:"What commands may reach beside the project's package registries: host, host:port, *.suffix, localhost:PORT, or open."`
}

// Repo is one of a mission's repositories. Its keys override the mission's.
type Repo struct {
	Path       string   `json:"path" jsonschema:"Its folder on this machine, relative to the mission file."`
	Base       string   `json:"base,omitempty" spec:"revision" jsonschema:"The commit to start from."`
	Branch     string   `json:"branch,omitempty" spec:"branch" jsonschema:"Its result branch."`
	Gate       string   `json:"gate,omitempty" spec:"gate" jsonschema:"Its gate."`
	GateReport string   `json:"gate_report,omitempty" spec:"pattern" jsonschema:"The JUnit XML that its gate writes."`
	Setup      string   `json:"setup,omitempty" jsonschema:"Installs its dependencies."`
	Copy       []string `json:"copy,omitzero" spec:"pattern" jsonschema:"Ignored files that its workspaces need."`
	Before     string   `json:"before,omitempty" jsonschema:"Runs before each of its attempts and gate runs."`
	After      string   `json:"after,omitempty" jsonschema:"Runs after each of them."`
	Allow      []string `json:"allow,omitzero" spec:"pattern" jsonschema:"What tasks may change in it."`
	Protect    []string `json:"protect,omitzero" spec:"pattern" jsonschema:"Its protected files."`
	Network    []string `json:"network,omitzero" spec:"network" jsonschema:"What its commands may reach beside its package registries."`
}

// Regenerate names the command that rebuilds a lock file when two changes conflict in it.
type Regenerate struct {
	Files []string `json:"files" spec:"pattern" jsonschema:"The files that the command rebuilds."`
	Run   string   `json:"run" jsonschema:"The shell command."`
}

// Budget caps spending. A zero field sets no cap of its kind.
type Budget struct {
	Tokens int64   `json:"tokens,omitempty" spec:"tokens" jsonschema:"A number of tokens, such as 2000000 or 2M."`
	USD    float64 `json:"usd,omitempty" spec:"usd" jsonschema:"An amount in US dollars."`
}

// DefaultDollars is the budget of a mission that sets none.
const DefaultDollars = 20

// Approval is a kind of change that requires a user's approval.
type Approval string

// The kinds of change that can need approval.
const (
	ApproveDeletions Approval = "deletions"
	ApproveProtected Approval = "protected"
	ApproveTests     Approval = "tests"
	ApproveArtifacts Approval = "artifacts"
	ApproveCritical  Approval = "critical"
	ApprovePlan      Approval = "plan"
)

// Reserved values of gate, agent and model.
const (
	NoGate       = "none"
	BuiltinAgent = "builtin"
	ClaudeAgent  = "claude"
	CodexAgent   = "codex"
	AutoModel    = "auto"
)

// WithDefaults returns s with a default for every unset setting. A mission stores the result, so a later release with
// other defaults does not affect a mission that has started.
func (s Settings) WithDefaults() Settings {
	s.GateTimeout = cmp.Or(s.GateTimeout, Duration(30*time.Minute))
	s.Agent = cmp.Or(s.Agent, BuiltinAgent)
	s.Model = cmp.Or(s.Model, AutoModel)
	s.Review = cmp.Or(s.Review, AutoModel)
	s.MaxTasks = cmp.Or(s.MaxTasks, new(200))
	if s.MergeFiles == nil {
		s.MergeFiles = []string{
			"**/go.mod", "**/go.sum", "**/go.work", "**/go.work.sum",
			"**/package.json", "**/package-lock.json", "**/yarn.lock", "**/pnpm-lock.yaml",
			"**/Cargo.toml", "**/Cargo.lock", "**/pyproject.toml", "**/poetry.lock", "**/uv.lock", "**/requirements*.txt",
			"**/Gemfile", "**/Gemfile.lock", "**/composer.json", "**/composer.lock", "**/pom.xml",
			"**/CHANGELOG", "**/CHANGELOG.{md,rst,txt}", "**/CHANGES.{md,rst,txt}",
		}
	}
	if s.Protect == nil {
		s.Protect = []string{
			DefaultsFileName, ".github/**", ".gitlab-ci.yml", ".circleci/**", ".buildkite/**", ".ci/**",
			".travis.yml", "Jenkinsfile", "azure-pipelines.yml", "bitbucket-pipelines.yml",
		}
	}
	if s.RequireApproval == nil {
		s.RequireApproval = []Approval{ApproveDeletions, ApproveProtected, ApproveTests, ApproveArtifacts}
	}
	return s
}

// ApplyTo overrides the keys of m with those that are set in r.
func (r Repo) ApplyTo(m *Mission) {
	m.Base = cmp.Or(r.Base, m.Base)
	m.Branch = cmp.Or(r.Branch, m.Branch)
	m.Gate = cmp.Or(r.Gate, m.Gate)
	m.GateReport = cmp.Or(r.GateReport, m.GateReport)
	m.Setup = cmp.Or(r.Setup, m.Setup)
	m.Before = cmp.Or(r.Before, m.Before)
	m.After = cmp.Or(r.After, m.After)
	for list, override := range map[*[]string][]string{&m.Copy: r.Copy, &m.Allow: r.Allow, &m.Protect: r.Protect, &m.Network: r.Network} {
		if override != nil {
			*list = override
		}
	}
}

// ListLocks returns the patterns that t locks while it runs: its files, except literal paths that match merge_files.
func (s *Settings) ListLocks(t *Task) []string {
	return slices.DeleteFunc(t.ListFiles(), s.IsMergeFile)
}

// IsMergeFile reports whether file is a literal path that MergeFiles exempts from locking.
func (s *Settings) IsMergeFile(file string) bool {
	return pathset.IsLiteral(file) && pathset.Match(s.MergeFiles, file)
}
