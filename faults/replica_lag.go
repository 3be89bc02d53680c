package faults

import (
	"time"

	"github.com/cachedrill/cachedrill/units"
)

var replicaLagKind = Kind{
	Name:    "replica-lag",
	Summary: "The database's replicas fall further behind.",
	New:     func() Options { return &replicaLag{} },
}

type replicaLag struct {
	Extra time.Duration `yaml:"extra" default:"5s" above:"0s" doc:"added to db.replica_lag"`
}

func (f *replicaLag) fit(shape Shape) error {
	if shape.DBReplicas == 0 {
		return units.Blame("kind", "the database has no replicas to lag; set db.replicas")
	}
	return nil
}

func (f *replicaLag) Inject(target Target, o *Occurrence) {
	target.Conditions().ReplicaLag.set(o, f.Extra)
}

func (f *replicaLag) addTo(sum *Summary) { sum.ReplicaLag += f.Extra }
