package faults

var dbOutageKind = Kind{
	Name:    "db-outage",
	Summary: "Queries are refused.",
	New:     func() Options { return &dbOutage{} },
}

type dbOutage struct{ ServerPlace }

func (f *dbOutage) Inject(target Target, o *Occurrence) {
	if f.primary() {
		target.Conditions().DBDown.hold(o)
	}
	if f.replicas() {
		target.Conditions().ReplicasDown.hold(o)
	}
}
