package coordinator_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/muster/muster/coordinator/commitbuilder"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/submission"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/git/store"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/mirror"
	"github.com/muster/muster/shared/spec"
)

const (
	simulatedSlots     = 32
	simulatedGateSlots = 16
	filesPerTask       = 3
)

// simulation writes the log of a busy mission. It runs the real state machine and builds real commits, with
// simulated workers on a simulated clock. Each task edits one line in each of three files.
type simulation struct {
	*fixture
	random *rand.Rand
	// badChangeRate is the fraction of first attempts that break the gate.
	badChangeRate float64

	machine  *mission.StateMachine
	gitStore *store.Store
	builder  *commitbuilder.Builder
	now      time.Time
	position bus.Position
	// unstored has the events since the last record.
	unstored   []mission.Event
	offers     []job.Offer
	claimCount int
	// running is ordered by end time.
	running []simulatedJob
	// badChanges has the change commits that break the gate, and badCandidates the merges that contain one.
	badChanges    map[string]bool
	badCandidates map[string]bool
	mergeCount    int
}

type simulatedJob struct {
	id     job.ID
	endsAt time.Time
}

func (f *fixture) newSimulation(taskCount, fileCount int, badChangeRate float64) *simulation {
	s := &simulation{
		fixture: f, random: rand.New(rand.NewPCG(1, 0)), badChangeRate: badChangeRate, now: time.Now(),
		badChanges: map[string]bool{}, badCandidates: map[string]bool{},
	}
	missionSpec := &spec.Mission{Branch: "result", Tasks: s.commitTaskFiles(taskCount, fileCount)}
	missionSpec.Gate = "true"
	draft, err := submission.NewDraft(f.ctx, []submission.Source{{Checkout: f.checkout, Mission: missionSpec}}, submission.Options{})
	checkError(f.t, err)
	config := draft.Config
	config.Settings = config.Settings.WithDefaults()
	checkError(f.t, f.bus.CreateStreams(f.ctx))
	checkError(f.t, mirror.Upload(f.ctx, f.bus, f.checkout, mirror.MissionBase{Mission: config.ID, Commit: config.Base}, nil))
	s.gitStore, err = f.mirrors.Open(f.ctx, config.Repo, config.Base)
	checkError(f.t, err)
	s.builder = commitbuilder.New(s.gitStore, config)
	s.machine, err = mission.Create(s.now, config, nil, draft.Tasks, f.bus.Pool)
	checkError(f.t, err)
	s.flushOutput()
	return s
}

// commitTaskFiles commits files that have a line for each task that edits them, and returns the tasks.
func (s *simulation) commitTaskFiles(taskCount, fileCount int) []spec.Task {
	tasks := make([]spec.Task, taskCount)
	contents := map[string]string{}
	for i := range tasks {
		id := fmt.Sprint("T", i)
		tasks[i] = spec.Task{ID: id, Title: id, Run: "true"}
		for _, fileIndex := range s.random.Perm(fileCount)[:filesPerTask] {
			path := fmt.Sprintf("package%d/file%d.txt", fileIndex/20, fileIndex)
			tasks[i].AffectedFiles = append(tasks[i].AffectedFiles, path)
			contents[path] += fmt.Sprintf("begin %s\ntodo %[1]s\nend %[1]s\n", id)
		}
	}
	for path, content := range contents {
		path = filepath.Join(s.checkout.Root, path)
		checkError(s.t, os.MkdirAll(filepath.Dir(path), 0o700))
		checkError(s.t, os.WriteFile(path, []byte(content), 0o600))
	}
	command := exec.Command("sh", "-c", "git add --all && git commit -q --no-gpg-sign -m files")
	command.Dir = s.checkout.Root
	checkError(s.t, command.Run())
	return tasks
}

// runUntilLanded advances the mission until at least taskCount tasks have landed, and stores its events.
func (s *simulation) runUntilLanded(taskCount int) {
	for s.machine.CountTasks(mission.TaskLanded) < taskCount {
		offerIndex := s.selectOffer()
		if offerIndex >= 0 {
			s.claimOffer(offerIndex)
			continue
		}
		s.storeRecord()
		s.finishNextJob()
	}
	s.storeRecord()
}

// selectOffer prefers gate runs, as a worker does. It returns -1 if no offer can be claimed.
func (s *simulation) selectOffer() int {
	if len(s.machine.Jobs) >= simulatedSlots {
		return -1
	}
	gateCount := 0
	for _, running := range s.machine.Jobs {
		if running.Kind == job.KindGate {
			gateCount++
		}
	}
	gateIndex := slices.IndexFunc(s.offers, func(offer job.Offer) bool { return offer.WorkerClass == job.GateClass })
	if gateIndex >= 0 && gateCount < simulatedGateSlots {
		return gateIndex
	}
	return slices.IndexFunc(s.offers, func(offer job.Offer) bool { return offer.WorkerClass != job.GateClass })
}

func (s *simulation) claimOffer(index int) {
	offer := s.offers[index]
	s.offers = slices.Delete(s.offers, index, index+1)
	s.claimCount++
	claim := job.Claim{ID: fmt.Sprint("claim-", s.claimCount), Number: offer.Number, Worker: "worker", GateSlotCount: simulatedGateSlots}
	if offer.Task != nil {
		claim.Task = offer.Task.ID
	}
	s.machine.PrepareClaim(s.now, claim)
	s.buildMerges()
	assignment := s.machine.ClaimJob(s.now, claim, mission.ModelSelection{})
	s.flushOutput()
	if assignment == nil {
		return
	}
	duration := time.Second
	if assignment.Kind != job.KindGate {
		duration = time.Duration(float64(time.Second) * math.Exp(s.random.NormFloat64()/2))
	}
	s.running = append(s.running, simulatedJob{assignment.JobID, s.now.Add(duration)})
	slices.SortStableFunc(s.running, func(a, b simulatedJob) int { return a.endsAt.Compare(b.endsAt) })
}

func (s *simulation) finishNextJob() {
	next := s.running[0]
	s.running = s.running[1:]
	running := s.machine.Jobs[next.id]
	if running == nil { // the state machine has stopped it
		return
	}
	s.now = next.endsAt
	result := job.Result{JobID: running.ID}
	var change *mission.Change
	switch {
	case running.Kind != job.KindGate:
		change, result = s.runAttempt(running)
	case s.badCandidates[running.Commit]:
		result.Failure = job.Failf(job.CauseTaskFailed, "the gate failed")
	}
	s.machine.FinishJob(s.now, running, result, change)
	s.flushOutput()
}

func (s *simulation) runAttempt(attempt *mission.Job) (*mission.Change, job.Result) {
	task := attempt.Task
	files, err := s.gitStore.OpenFS(attempt.Commit)
	checkError(s.t, err)
	var edits []git.Edit
	for _, path := range task.Spec.AffectedFiles {
		content, err := fs.ReadFile(files, path)
		checkError(s.t, err)
		content = bytes.Replace(content, []byte("todo "+task.ID()+"\n"), fmt.Appendf(nil, "done by job %d\n", attempt.ID), 1)
		edits = append(edits, git.Edit{Path: path, Mode: git.ModeRegular, Content: content})
	}
	archive, err := git.EncodeEdits(edits)
	checkError(s.t, err)
	change, err := s.builder.ImportChange(s.ctx, &task.Spec, attempt.Commit, attempt.Commit, archive, s.now)
	checkError(s.t, err)
	s.badChanges[change.Commit] = task.AttemptCount == 1 && s.random.Float64() < s.badChangeRate
	return change, s.newResult(s.machine.ID, attempt.ID, edits...)
}

func (s *simulation) buildMerges() {
	for request := s.machine.NextMerge(); request != nil; request = s.machine.NextMerge() {
		result, err := s.builder.Merge(s.ctx, request)
		checkError(s.t, err)
		s.mergeCount++
		s.badCandidates[result.Commit] = s.badCandidates[request.Onto] || s.badChanges[request.Task.Change.Commit]
		s.machine.CompleteMerge(request, result)
	}
}

func (s *simulation) flushOutput() {
	s.buildMerges()
	output := s.machine.Flush()
	s.offers = append(s.offers, output.Offers...)
	s.unstored = append(s.unstored, output.Events...)
}

func (s *simulation) storeRecord() {
	if len(s.unstored) == 0 {
		return
	}
	record, err := mission.EncodeRecord(s.unstored)
	checkError(s.t, err)
	summary, err := json.Marshal(s.machine.Summary())
	checkError(s.t, err)
	s.position, err = s.bus.Append(s.ctx, s.machine.ID, s.position, record, summary)
	checkError(s.t, err)
	s.unstored = nil
}
