package mission

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

func TestProgressIsBoundedAndKeepsFailedTasks(t *testing.T) {
	var tasks []spec.Task
	for i := range 3 * maxReportedTasks {
		tasks = append(tasks, spec.Task{ID: fmt.Sprint("t", i), Instructions: []string{strings.Repeat("work ", 1000)}, MaxAttempts: 1})
	}
	h := newHarness(t, spec.Settings{}, nil, tasks...)
	h.finishJob(h.startJob("t0").JobID, job.Failf(job.CauseTaskFailed, "no time"), nil)
	progress := h.machine.describeProgress()
	encoded, err := json.Marshal(progress)
	if err != nil || len(encoded) > 2*maxProgressTextBytes || progress.OmittedTaskCount != 2*maxReportedTasks {
		t.Errorf("the progress has %d bytes and omits %d tasks; error %v", len(encoded), progress.OmittedTaskCount, err)
	}
	if first := progress.Tasks[0]; first.ID != "t0" || first.Stage != job.StageFailed || first.Reason != "no time" {
		t.Errorf("the first report is %+v, expected the failure of t0", first)
	}
}
