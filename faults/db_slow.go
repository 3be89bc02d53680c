package faults

var dbSlowKind = Kind{
	Name:    "db-slow",
	Summary: "Queries take longer.",
	New:     func() Options { return &dbSlow{} },
}

type dbSlow struct {
	ServerPlace
	Factor float64 `yaml:"factor" default:"10" above:"0" max:"1000000" doc:"multiplies the times"`
}

func (f *dbSlow) Inject(target Target, o *Occurrence) {
	if f.primary() {
		target.Conditions().DBSlow.set(o, f.Factor)
	}
	if f.replicas() {
		target.Conditions().ReplicasSlow.set(o, f.Factor)
	}
}

func (f *dbSlow) addTo(sum *Summary) { sum.DBSlow *= max(f.Factor, 1) }
