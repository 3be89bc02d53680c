package faults

var appCrashKind = Kind{
	Name:    "app-crash",
	Summary: "Instances die between two steps and lose their memory. Locks that they hold in the cache stay.",
	New:     func() Options { return &appCrash{} },
}

type appCrash struct{ InstancePlace }

func (f *appCrash) Inject(target Target, o *Occurrence) {
	for _, instance := range target.Instances(f.InstancePlace) {
		instance.Conditions().Crashed.hold(o)
		o.affected(1)
	}
}
