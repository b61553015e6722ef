package mission

import (
	"errors"
	"fmt"

	"pgregory.net/rapid"
)

// sentRequest is a request that the bus may deliver again.
type sentRequest struct {
	id             string
	deliver        func()
	producedEvents bool
}

// recordRequest stores a request that has produced events.
func (d *randomDriver) recordRequest(id string, deliver func()) {
	d.requests = append(d.requests, sentRequest{id, deliver, true})
}

// sendRequest delivers a user's request as the coordinator does. A duplicate must get the same result.
func (d *randomDriver) sendRequest(handle func() error) error {
	d.idCounter++
	id := fmt.Sprint("order-", d.idCounter)
	seq := d.machine.Seq
	expected := d.machine.HandleOnce(id, handle)
	deliver := func() {
		if actual := d.machine.HandleOnce(id, handle); !errors.Is(actual, expected) {
			d.rt.Fatalf("request %s returned %v, and its duplicate %v", id, expected, actual)
		}
	}
	d.requests = append(d.requests, sentRequest{id, deliver, d.machine.Seq > seq})
	return expected
}

// redeliverRequest delivers any earlier request again, which must produce no event.
func (d *randomDriver) redeliverRequest() {
	if len(d.requests) == 0 {
		return
	}
	age := rapid.IntRange(1, len(d.requests)).Draw(d.rt, "request age")
	request := d.requests[len(d.requests)-age]
	seq := d.machine.Seq
	request.deliver()
	if d.machine.Seq != seq {
		d.rt.Fatalf("the duplicate of request %s produced %d events", request.id, d.machine.Seq-seq)
	}
}
