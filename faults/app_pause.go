package faults

var appPauseKind = Kind{
	Name:    "app-pause",
	Summary: "Instances freeze, as in a garbage collection, while their locks run out.",
	New:     func() Options { return &appPause{} },
}

type appPause struct{ InstancePlace }

func (f *appPause) Inject(target Target, o *Occurrence) {
	for _, instance := range target.Instances(f.InstancePlace) {
		instance.Conditions().Paused.hold(o)
	}
}
