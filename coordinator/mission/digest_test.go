package mission

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/muster/muster/shared/job"
)

const (
	digestPath      = "testdata/digests.txt"
	digestSeedCount = 400
)

// TestSeededMissionsKeepTheirDigests detects any change in the decisions of the state machine. Each line of
// the golden file has a seed of the property test, the number of events, and a hash of the stored records, the
// offers, the stopped jobs and the assignments.
//
// The digests were recorded with takeovers that replay the whole log. The takeovers now restore a snapshot, so the
// test also shows that both lead to the same decisions.
//
// After an intended change of behavior, or of the property test's random draws, run the test with -update.
func TestSeededMissionsKeepTheirDigests(t *testing.T) {
	var actual []string
	for seed := range digestSeedCount {
		actual = append(actual, fmt.Sprint(seed, " ", rapid.Custom(computeMissionDigest).Example(seed)))
	}
	if *updateFlag {
		writeGoldenFile(t, digestPath, strings.Join(actual, "\n")+"\n")
	}
	content, err := os.ReadFile(digestPath)
	if err != nil {
		t.Fatal(err)
	}
	expected := strings.Split(strings.TrimSpace(string(content)), "\n")
	if len(expected) != len(actual) {
		t.Fatalf("%s has %d lines, expected %d", digestPath, len(expected), len(actual))
	}
	for i := range expected {
		if actual[i] != expected[i] {
			t.Fatalf("the seed, event count and digest are %q, expected %q", actual[i], expected[i])
		}
	}
}

func computeMissionDigest(t *rapid.T) string {
	hash := sha256.New()
	hashOutput := func(record []byte, offers []job.Offer, stoppedJobs []job.ID) {
		hash.Write(record)
		for _, offer := range offers {
			fmt.Fprintln(hash, toCanonicalJSON(t, offer))
		}
		for _, id := range stoppedJobs {
			fmt.Fprintln(hash, "stop", int64(id))
		}
	}
	d := drawMission(t)
	hashOutput(d.log[0], d.offers, nil)
	d.onFlush = hashOutput
	d.onClaim = func(assignment *job.Assignment) { fmt.Fprintln(hash, toCanonicalJSON(t, assignment)) }
	d.runRandomSteps()
	d.runToEnd()
	return fmt.Sprintf("%d %.8x", d.machine.Seq, hash.Sum(nil))
}

// toCanonicalJSON encodes value with its keys sorted at every level, since the wire protocol does not fix their order.
func toCanonicalJSON[T any](t fatalReporter, value T) string {
	encoded, err := json.Marshal(value)
	if err == nil {
		encoded, err = json.Marshal(decodeJSON[any](t, string(encoded)))
	}
	if err != nil {
		t.Fatalf("encode %T: %v", value, err)
	}
	return string(encoded)
}
