package faults

var queueOutageKind = Kind{
	Name:    "queue-outage",
	Summary: "Publishing to the queue fails, and what it holds waits.",
	New:     func() Options { return &queueOutage{} },
}

type queueOutage struct{}

func (*queueOutage) Inject(target Target, o *Occurrence) { target.Conditions().QueueDown.hold(o) }
