package faults

var cacheCrashKind = Kind{
	Name:    "cache-crash",
	Summary: "Nodes refuse commands, and come back empty or with what they persisted.",
	New:     func() Options { return &cacheCrash{} },
}

type cacheCrash struct{ NodePlace }

func (f *cacheCrash) Inject(target Target, o *Occurrence) {
	for _, node := range target.Nodes(f.NodePlace) {
		node.Conditions().Crashed.hold(o)
	}
}
