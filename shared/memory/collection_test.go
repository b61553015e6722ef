package memory

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"testing"
	"time"
)

func getGCPercent() uint64 {
	samples := []metrics.Sample{{Name: "/gc/gogc:percent"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64()
}

func TestGCPercentIsRestoredAfterOneCollection(t *testing.T) {
	const originalPercent = 50
	t.Setenv("GOGC", "")
	previousPercent := debug.SetGCPercent(originalPercent)
	defer debug.SetGCPercent(previousPercent)
	runtime.GC() // so that no collection is in progress

	PostponeNextCollection()
	PostponeNextCollection()
	if actual := getGCPercent(); actual != postponedGCPercent {
		t.Fatalf("the GC percentage is %d, expected %d", actual, postponedGCPercent)
	}
	deadline := time.Now().Add(time.Minute)
	for getGCPercent() != originalPercent {
		if time.Now().After(deadline) {
			t.Fatalf("the GC percentage is still %d, expected %d", getGCPercent(), originalPercent)
		}
		runtime.GC()
	}
}
