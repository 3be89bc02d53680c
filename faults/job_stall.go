package faults

var jobStallKind = Kind{
	Name:    "job-stall",
	Summary: "Timers stop: reloads, flushes and delayed deletes wait until it is over.",
	New:     func() Options { return &jobStall{} },
}

type jobStall struct{ InstancePlace }

func (f *jobStall) Inject(target Target, o *Occurrence) {
	for _, instance := range target.Instances(f.InstancePlace) {
		instance.Conditions().JobsStalled.hold(o)
	}
}
