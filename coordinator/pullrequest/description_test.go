package pullrequest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/mission/mergequeue"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

func TestLargeMissionIsTruncatedWithFailuresFirst(t *testing.T) {
	r := &mission.Repo{Queue: mergequeue.New("")}
	m := &mission.Mission{Config: mission.Config{ID: "abc"}, Repos: []*mission.Repo{r}}
	for i := range 5000 {
		m.Tasks = append(m.Tasks, &mission.Task{Repo: r, State: mission.TaskLanded, Spec: spec.Task{ID: fmt.Sprint("T", i), Title: strings.Repeat("é", 300)}})
	}
	for _, task := range m.Tasks {
		task.Summary = strings.Repeat("word ", 200)
	}
	m.Tasks[4999].State = mission.TaskFailed
	m.Tasks[4999].Failure = job.Failf(job.CauseTaskFailed, "the gate failed")
	text := newDescription(m, r)
	userText := strings.Repeat("x", 60_000)
	for _, old := range []string{"", userText} {
		body := text.insertInto(old)
		if len(body) > maxBodyLength || !strings.HasPrefix(body, old) || !strings.Contains(body, " more, which") || text.insertInto(body) != body {
			t.Errorf("beside %d bytes, the body has %d, or changes when written again", len(old), len(body))
		}
	}
	if !strings.Contains(text.insertInto(""), "### Tasks\n\n- **failed** `T4999`") {
		t.Error("the failed task is not the first")
	}
	if full := strings.Repeat("x", maxBodyLength); text.insertInto(full) != full {
		t.Error("a full body was changed")
	}
}
